import('pkgconfig').generate(backend_libs[selected_backend],
  name: 'parlane',
  description: 'The threading layer of numeric libraries (@0@ backend)'.format(selected_backend),
  libraries: threads_dep,
  variables: {'backend': selected_backend},
)
