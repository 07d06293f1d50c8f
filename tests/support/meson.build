support_sources = files('child.cpp', 'float_mode.cpp', 'loops.cpp', 'main.cpp', 'model.cpp',
                        'threads.cpp')
support_needs = [headers_dep, gtest_dep]
support_link_args = []

sanitizer_defaults = on_windows ? [] : files('sanitizers.cpp')
support_sources += on_windows ? files('os_windows.cpp') : files('os_posix.cpp')
support_sources += sanitizer_defaults

if on_linux
  support_sources += files('faults.cpp', 'machine.cpp', 'os_linux.cpp', 'sleeper.cpp')
  dl_dep = cpp.find_library('dl', required: false)
  support_needs += dl_dep
  # Clang's ThreadSanitizer has an operator new that cannot be replaced, only left out.
  if with_thread_sanitizer and cpp.get_id() == 'clang'
    support_link_args += '-fno-sanitize-link-c++-runtime'
  endif
endif

# Clang 19 blames std::stable_sort's callers for a deprecated call inside libstdc++ 12.
support_args = []
if cpp.get_id() == 'clang' and cpp.version().version_compare('>= 19')
  support_args += '-Wno-deprecated-declarations'
endif

# For a file that includes "support/support.hpp".
support_headers_dep = declare_dependency(include_directories: '..', dependencies: support_needs,
                                         compile_args: support_args, link_args: support_link_args)

# Holds main() and replaces operator new, so link it whole.
support_lib = static_library('support', support_sources, dependencies: support_needs,
                             override_options: unoptimised)
