// What every conformance file uses.
#pragma once

#include <gtest/gtest.h>

#include <parlane/parlane.hpp>

#include "child.hpp"
#include "float_mode.hpp"
#include "host_flag.hpp"
#include "loops.hpp"
#include "model.hpp"
#include "threads.hpp"

namespace parlane_test {
using namespace parlane;
}
