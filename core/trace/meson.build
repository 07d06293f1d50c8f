core_sources += files('json.cpp', 'observers.cpp', 'trace.cpp')
