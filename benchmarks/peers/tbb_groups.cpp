// oneTBB's task groups, in its default arena.
#include <tbb/task_group.h>

#include "groups.hpp"

namespace bench {

group_shapes make_group_shapes() { return shapes_of<tbb::task_group>(); }

}  // namespace bench
