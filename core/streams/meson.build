core_sources += files('graph.cpp', 'stream.cpp', 'task_group.cpp')
