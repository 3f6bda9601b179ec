add_optional_module(websocket NEEDS libcrypto simdjson USES compression tls http)
