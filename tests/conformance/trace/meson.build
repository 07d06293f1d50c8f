conformance_sources += files('observers.cpp')
