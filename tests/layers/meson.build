test('check_layers', find_program('python3'), args: files('test_check_layers.py'), suite: 'unit')
