core_sources += files('executors.cpp', 'loops.cpp', 'options.cpp', 'reductions.cpp', 'settings.cpp', 'status.cpp',
                      'tasks.cpp')
