#pragma once

#include <sluice/base/error.hpp>
#include <sluice/websocket/terms.hpp>

namespace sluice::websocket::detail {

inline constexpr int fewest_window_bits = 8;
inline constexpr int most_window_bits = 15;

inline void check_window_bits(const deflate_parameters& given) {
  for (const int bits : {given.server_max_window_bits, given.client_max_window_bits}) {
    if (bits >= fewest_window_bits && bits <= most_window_bits) continue;
    throw error(std::errc::invalid_argument, "set up permessage-deflate", "window bits must be from 8 to 15");
  }
}

}  // namespace sluice::websocket::detail
