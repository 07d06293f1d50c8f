// The whole C++ API of parlane.
#pragma once

#include <parlane/concurrent.hpp>
#include <parlane/context.hpp>
#include <parlane/event.hpp>
#include <parlane/executor.hpp>
#include <parlane/future.hpp>
#include <parlane/grains.hpp>
#include <parlane/index.hpp>
#include <parlane/observer.hpp>
#include <parlane/options.hpp>
#include <parlane/parallel_accumulate.hpp>
#include <parlane/parallel_for.hpp>
#include <parlane/parallel_invoke.hpp>
#include <parlane/parallel_reduce.hpp>
#include <parlane/parallel_scan.hpp>
#include <parlane/parallel_sort.hpp>
#include <parlane/parallel_unstable_sort.hpp>
#include <parlane/per_lane.hpp>
#include <parlane/settings.hpp>
#include <parlane/stop.hpp>
#include <parlane/stream.hpp>
#include <parlane/task_group.hpp>
#include <parlane/task_scope.hpp>
#include <parlane/tasks.hpp>
#include <parlane/tiles.hpp>
#include <parlane/tune_grain.hpp>
