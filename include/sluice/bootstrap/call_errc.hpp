#pragma once

#include <cstdint>
#include <system_error>
#include <type_traits>

namespace sluice {

enum class call_errc : std::uint8_t {
  /// A call has had its reply, which reports an error. The connection is in good order, and a pool keeps it.
  error_reply = 1,
};

std::error_code make_error_code(call_errc code) noexcept;

}  // namespace sluice

template <>
struct std::is_error_code_enum<sluice::call_errc> : std::true_type {};
