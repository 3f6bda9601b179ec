#pragma once

#include <cstddef>
#include <string>

#include "load/protocol.hpp"

namespace bench {

struct expected_response {
  std::size_t body_size;
  std::string content_type = "text/plain";
  bool may_be_chunked = false;
};

/// Makes the HTTP/1.1 requests of `bodies`, whose replies are only the bodies of the responses. Each response
/// must be a 200 with a Date. Its other fields are the server's choice.
protocol in_responses(protocol bodies, expected_response expected);

}  // namespace bench
