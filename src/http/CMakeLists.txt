add_optional_module(http)
