#pragma once

// A frame is a big-endian 32-bit length and a body. The server sends each frame back, with two exceptions.

#include <cstddef>
#include <string_view>

namespace sluice::soak {

/// A longer frame is skipped, and answered with `too_long_reply`.
inline constexpr std::size_t longest_body = std::size_t{1} << 20;
inline constexpr std::string_view too_long_reply = "too long";

/// The server sends this back and closes, whatever follows it.
inline constexpr std::string_view goodbye = "goodbye";

}  // namespace sluice::soak
