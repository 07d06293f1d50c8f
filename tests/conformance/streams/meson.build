conformance_sources += files('groups.cpp', 'streams.cpp')
if on_linux
  conformance_sources += files('coroutines.cpp', 'linux.cpp')
endif
