conformance_sources += files('groups.cpp', 'streams.cpp')
if on_linux
  conformance_sources += files('linux.cpp')
endif
