core_sources += files('closure_pool.cpp', 'concurrent.cpp', 'every_job.cpp', 'in_turn.cpp',
                      'spares.cpp')
