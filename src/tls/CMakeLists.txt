add_optional_module(tls NEEDS openssl>=3)
