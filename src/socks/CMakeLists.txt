add_optional_module(socks)
