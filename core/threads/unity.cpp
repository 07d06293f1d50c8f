// The build compiles this layer as one file, so that the headers are parsed only once.
#include "core/threads/executors.cpp"
#include "core/threads/host.cpp"
#include "core/threads/pool.cpp"
#include "core/threads/pool_lifetime.cpp"
#include "core/threads/reaper.cpp"
#include "core/threads/spares.cpp"
#include "core/threads/start_hook.cpp"
#include "core/threads/worker_broadcast.cpp"
