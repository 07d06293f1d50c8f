core_sources += files('tiles.cpp')
