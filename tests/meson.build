on_linux = host_machine.system() == 'linux'
with_thread_sanitizer = get_option('b_sanitize').contains('thread')

# Optimising the tests would take far longer than running them does.
unoptimised = ['optimization=0']

subdir('support')
subdir('conformance')
subdir('compile_errors')
subdir('stress')
subdir('wakeups')
subdir('unit')
subdir('layers')
subdir('broken')
subdir('aten')
subdir('migrating')
subdir('consumers')
subdir('adapters')
subdir('mpi')
subdir('cuda')
subdir('borrowed')
subdir('trace')
subdir('windows')
