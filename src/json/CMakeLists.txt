add_optional_module(json)
