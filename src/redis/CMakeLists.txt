add_optional_module(redis)
