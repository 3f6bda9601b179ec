#pragma once

#include <cstdint>
#include <string>

namespace sluice::websocket {

/// The registered reasons for closing. Codes from 3000 to 4999 are for libraries and applications.
namespace close_code {
inline constexpr std::uint16_t normal = 1000;
inline constexpr std::uint16_t going_away = 1001;
inline constexpr std::uint16_t protocol_error = 1002;
inline constexpr std::uint16_t unsupported_data = 1003;
inline constexpr std::uint16_t none = 1005;  ///< Stands for a close frame that has no code.
inline constexpr std::uint16_t invalid_data = 1007;
inline constexpr std::uint16_t policy_violation = 1008;
inline constexpr std::uint16_t too_big = 1009;
inline constexpr std::uint16_t missing_extension = 1010;
inline constexpr std::uint16_t internal_error = 1011;
inline constexpr std::uint16_t service_restart = 1012;
inline constexpr std::uint16_t try_again_later = 1013;
inline constexpr std::uint16_t bad_gateway = 1014;
}  // namespace close_code

/// Write one to close the channel with that code. An `observer<websocket::close>` is told of the peer's.
struct [[gnu::visibility("default")]] close {
  std::uint16_t code = close_code::normal;

  /// At most 123 bytes of UTF-8.
  std::string reason = {};

  bool operator==(const close&) const = default;
};

/// Write one to get a `pong` with the same data, of at most 125 bytes. Finding dead peers needs none of
/// yours.
struct [[gnu::visibility("default")]] ping {
  std::string data = {};
};

/// What an `observer<websocket::pong>` is told. Those that answer the codec's own pings are empty.
struct [[gnu::visibility("default")]] pong {
  std::string data = {};
};

}  // namespace sluice::websocket
