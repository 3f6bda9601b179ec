add_optional_module(websocket NEEDS libcrypto>=3 simdjson USES compression tls http)
