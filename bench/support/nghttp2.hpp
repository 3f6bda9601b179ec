#pragma once

#include <nghttp2/nghttp2.h>

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace bench {

/// Passes on the size that a call of libnghttp2 returned, or throws if the call failed.
inline std::size_t check_nghttp2(ssize_t result) {
  if (result >= 0) return static_cast<std::size_t>(result);
  throw std::runtime_error(std::string("HTTP/2: ") + nghttp2_strerror(static_cast<int>(result)));
}

inline const std::uint8_t* as_octets(std::string_view text) {
  return reinterpret_cast<const std::uint8_t*>(text.data());
}

inline std::string_view as_text(const std::uint8_t* octets, std::size_t size) {
  return {reinterpret_cast<const char*>(octets), size};
}

/// The name and the value are not copied, so they must last until the field has been encoded.
inline nghttp2_nv header_field(std::string_view name, std::string_view value) {
  return {const_cast<std::uint8_t*>(as_octets(name)), const_cast<std::uint8_t*>(as_octets(value)),
          name.size(), value.size(), NGHTTP2_NV_FLAG_NO_COPY_NAME | NGHTTP2_NV_FLAG_NO_COPY_VALUE};
}

}  // namespace bench
