add_optional_module(compression NEEDS zlib libzstd libbrotlienc libbrotlidec)
