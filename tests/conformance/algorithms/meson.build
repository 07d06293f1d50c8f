conformance_sources += files('loops.cpp', 'rules.cpp', 'sequences.cpp')
