conformance_sources += files('concurrent.cpp', 'teams.cpp')
if on_linux
  conformance_sources += files('threads.cpp')
endif
