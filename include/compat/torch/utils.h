// The path under which libtorch offers the torch:: spellings.
#pragma once

#include <ATen/Parallel.h>
