core_sources += files('lane_table.cpp', 'scan.cpp', 'sort.cpp', 'tiles.cpp', 'tune_grain.cpp')
