#pragma once

#include <cstdint>
#include <string_view>

#include <sluice/base/error.hpp>
#include <sluice/websocket/control.hpp>

namespace sluice::websocket::detail {

/// Thrown when the peer's input ends the connection. It never leaves the codec.
struct violation {
  std::uint16_t code;  ///< What the peer is told.
  error failure;       ///< What the handlers are told.
};

[[noreturn, gnu::cold]] inline void refuse(std::uint16_t code, std::string_view cause) {
  const errc what = code == close_code::too_big ? errc::too_long : errc::malformed;
  throw violation{code, error(what, "read a WebSocket frame", cause)};
}

[[noreturn, gnu::cold, gnu::noinline]] inline void refuse_text() {
  refuse(close_code::invalid_data, "its text is not valid UTF-8");
}

}  // namespace sluice::websocket::detail
