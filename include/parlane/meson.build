static_only = get_option('default_library') == 'static'
on_windows = host_machine.system() == 'windows'
# A project that embeds parlane installs only what it needs at run time.
install_sdk = not meson.is_subproject()

config = configuration_data()
config.set('VERSION', meson.project_version())
config.set('VERSION_MAJOR', version_parts[0])
config.set('VERSION_MINOR', version_parts[1])
config.set('VERSION_PATCH', version_parts[2])
foreach name : ['native', 'openmp', 'tbb']
  config.set10('BACKEND_' + name.to_upper(), selected_backend == name)
endforeach
config.set10('SINGLE_POOL', get_option('single_pool'))
# With MinGW the mark would keep a program from linking an archive, and a DLL works without it.
with_mingw = on_windows and cpp.get_argument_syntax() != 'msvc'
may_be_static = static_only or (with_mingw and get_option('default_library') == 'both')
config.set('API', may_be_static ? '' : 'PARLANE_DETAIL_IMPORT')

configure_file(input: 'config.h.in', output: 'config.h', configuration: config,
               install: install_sdk, install_dir: get_option('includedir') / 'parlane')
if install_sdk
  install_subdir('.', install_dir: get_option('includedir') / 'parlane', strip_directory: true,
                 exclude_files: ['meson.build', 'config.h.in'])
endif

public_include = include_directories('..')
headers_dep = declare_dependency(include_directories: public_include, dependencies: threads_dep)
