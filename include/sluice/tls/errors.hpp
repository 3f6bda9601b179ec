#pragma once

#include <cstdint>
#include <system_error>

namespace sluice::tls {

/// The codes of this module's errors, as in `failure == tls::errc::untrusted`.
enum class errc : std::uint8_t {
  bad_file = 1,  ///< A file holds no usable certificate or key, or they do not belong together.
  untrusted,     ///< The peer has no certificate that a trusted authority has signed for this use.
  out_of_date,   ///< A certificate has expired, or is not valid yet.
  wrong_name,    ///< The server's certificate is for other names.
  refused,       ///< The peer has ended the connection with an alert.
  protocol,      ///< The peer does not speak TLS, has nothing in common with us, or sent a corrupt record.

  /// The stream ended without close_notify, so its end may be missing. Many peers leave that way, so it also
  /// compares equal to `std::errc::connection_reset`, and is as routine.
  cut,
};

const std::error_category& error_category() noexcept;

inline std::error_code make_error_code(errc code) noexcept {
  return {static_cast<int>(code), error_category()};
}

}  // namespace sluice::tls

template <>
struct std::is_error_code_enum<sluice::tls::errc> : std::true_type {};
