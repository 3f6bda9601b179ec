#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "load/protocol.hpp"

namespace bench {

using masking_key = std::array<char, 4>;

/// A whole text message in one frame. A client's has a `mask`.
std::string text_frame(std::string_view text, std::optional<masking_key> mask = std::nullopt);

/// Opens a WebSocket at /ws, with no extensions, and then speaks `frames`.
protocol after_upgrade(protocol frames);

}  // namespace bench
