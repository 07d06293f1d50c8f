conformance_sources += files('c_api.cpp', 'teams.cpp')
