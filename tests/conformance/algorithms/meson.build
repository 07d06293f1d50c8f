conformance_sources += files('forks.cpp', 'loops.cpp', 'rules.cpp', 'scopes.cpp', 'sequences.cpp')
