conformance_sources += files('concurrent.cpp')
if on_linux
  conformance_sources += files('threads.cpp')
endif
