conformance_sources += files('fairness.cpp', 'inherited_counts.cpp', 'uneven_loops.cpp')
if on_linux
  conformance_sources += files('growth.cpp', 'sleepers.cpp')
endif
