#pragma once

#include <string>

#include "load/protocol.hpp"

namespace bench {

/// Repeats one HTTP/1.1 request. Each response must be a 200 with a Date, and with `body` as text/plain of a
/// declared length. Its other fields are the server's choice.
protocol repeated_request(std::string request, std::string body);

}  // namespace bench
