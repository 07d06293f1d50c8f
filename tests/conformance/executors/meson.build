conformance_sources += files('executors.cpp')
