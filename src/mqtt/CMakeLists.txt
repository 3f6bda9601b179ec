add_optional_module(mqtt NEEDS simdjson)
