core_sources += files('closure_pool.cpp', 'concurrent.cpp', 'every_job.cpp', 'spares.cpp')
