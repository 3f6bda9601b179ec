add_optional_module(http USES tls compression)
