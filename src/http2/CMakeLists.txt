add_optional_module(http2 NEEDS libnghttp2>=1.52 USES tls http)
