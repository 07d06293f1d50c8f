configure_file(kwargs: aten_config_kwargs)
