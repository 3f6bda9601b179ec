#pragma once

#include <cstddef>
#include <cstring>
#include <string_view>

// GCC checks the branches for larger sizes against arrays that are too small to take them.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Warray-bounds"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wstringop-overread"
#endif

namespace sluice {
namespace detail {

/// Copies from `Half` bytes to twice that, as two halves that may overlap.
template <std::size_t Half>
void copy_ends(char* to, std::string_view from) noexcept {
  std::memcpy(to, from.data(), Half);
  std::memcpy(to + from.size() - Half, from.data() + from.size() - Half, Half);
}

}  // namespace detail

/// As `memcpy`, for encoders. That call costs more than a small copy does, so those are done in place.
[[gnu::always_inline]] inline void copy_bytes(char* to, std::string_view from) noexcept {
  const std::size_t size = from.size();
  if (__builtin_constant_p(size) != 0 || size > 64) {
    from.copy(to, size);
  } else if (size >= 16 && size <= 32) [[likely]] {
    detail::copy_ends<16>(to, from);
  } else if (size > 32) {
    detail::copy_ends<32>(to, from);
  } else if (size >= 8) {
    detail::copy_ends<8>(to, from);
  } else if (size >= 4) {
    detail::copy_ends<4>(to, from);
  } else if (size != 0) {
    to[0] = from[0];
    to[size / 2] = from[size / 2];
    to[size - 1] = from[size - 1];
  }
}

}  // namespace sluice

#pragma GCC diagnostic pop
