#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <sluice/base/error.hpp>

namespace sluice::http2 {

/// Why a stream or a connection has ended early (RFC 9113, section 7).
enum class reset_code : std::uint8_t {
  no_error,
  protocol_error,
  internal_error,  ///< Also for a code that is not known.
  flow_control_error,
  settings_timeout,
  stream_closed,
  frame_size_error,
  refused_stream,  ///< The request has not been processed, and is safe to send again.
  cancel,
  compression_error,
  connect_error,
  enhance_your_calm,
  inadequate_security,
  http_1_1_required,
};

/// The error of a stream that has been reset. It also equals `std::errc::connection_reset`. To send a code of
/// your choice, give one to the stream's `fail`.
error reset_error(reset_code code, std::string_view explanation = {});

/// The code of such an error.
std::optional<reset_code> reset_code_of(const error& failure) noexcept;

}  // namespace sluice::http2
