project('chaos', 'cpp', default_options: ['cpp_std=c++17', 'buildtype=release'])

parlane_dep = dependency('parlane', version: '>= 0.1', static: true)
python = import('python').find_installation()

python.extension_module('chaos', 'chaos.cpp', 'module.cpp',
                        dependencies: [parlane_dep, python.dependency()],
                        gnu_symbol_visibility: 'inlineshidden', install: true)
