#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "load/protocol.hpp"

namespace bench::http {

inline constexpr std::string_view greeting = "Hello, World!";

// A file is named for its size, and repeats the alphabet.
std::string file_path(std::size_t size);
std::string file_text(std::size_t size);

protocol plaintext(const protocol_options& options);

/// The same, with the head that a browser sends.
protocol browser(const protocol_options& options);

/// The same, but the requests differ in their queries, and in which fields they have, with what values and in
/// what order.
protocol varied(const protocol_options& options);

protocol file(const protocol_options& options);

/// POST /echo, with a body of `options.size` bytes.
protocol post(const protocol_options& options);

// These two are spread evenly over `options.routes` routes of `bench/shapes.cpp`.
protocol fixed_routes(const protocol_options& options);
protocol parameter_routes(const protocol_options& options);

}  // namespace bench::http
