#pragma once

#include <string>

#include "load/protocol.hpp"

namespace bench::http2 {

struct resource {
  std::string scheme;
  std::string path;
  std::string body;
  bool declares_length = true;
};

/// Repeats a GET, on a stream for each request in flight. Each response must be a 200 with a Date, and with
/// the body as text/plain. Its other fields, its framing and its order among the others are the server's
/// choice. The windows never close, and what the server refuses is asked again.
protocol repeated_get(resource wanted);

}  // namespace bench::http2
