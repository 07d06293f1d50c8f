core_sources += files('loops.cpp', 'options.cpp', 'reductions.cpp', 'settings.cpp', 'status.cpp',
                      'tasks.cpp')
