needs = []
install_hint = 'threads'

built = library('parlane', 'native.cpp', dependencies: [core_needs, needs],
                install: name == selected_backend, kwargs: backend_library_kwargs)
