#pragma once

// Owning and calling nghttp2.

#include <nghttp2/nghttp2.h>

#include <memory>
#include <string_view>

#include <sluice/http2/codec.hpp>

namespace sluice::http2::detail {

struct library_deleter {
  void operator()(nghttp2_option* it) const noexcept { nghttp2_option_del(it); }
  void operator()(nghttp2_session* it) const noexcept { nghttp2_session_del(it); }
  void operator()(nghttp2_session_callbacks* it) const noexcept { nghttp2_session_callbacks_del(it); }
};

template <class T>
using owned = std::unique_ptr<T, library_deleter>;

enum class side : std::uint8_t { server, client };

/// What RFC 9113 counts for a field, besides its name and value.
inline constexpr std::size_t field_overhead = 32;
inline constexpr std::size_t largest_sent_head = std::size_t{1} << 20;

/// Throws if they cannot work.
void check(const options& limits, std::size_t max_head);

/// With its settings queued. Its memory comes from the loop's pool.
owned<nghttp2_session> make_session(side ours, const nghttp2_session_callbacks& callbacks, void* listener,
                                    const options& limits, std::size_t max_head);

[[noreturn]] void throw_library_error(int outcome);

/// For calls that fail only for want of memory, or by a mistake of ours.
inline void check(int outcome) {
  if (outcome < 0) [[unlikely]] {
    throw_library_error(outcome);
  }
}

inline std::string_view text_of(const std::uint8_t* data, std::size_t size) noexcept {
  return {reinterpret_cast<const char*>(data), size};
}

/// nghttp2 does not write to what it is given.
inline std::uint8_t* bytes_of(std::string_view text) noexcept {
  return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
}

inline reset_code known_code(std::uint32_t code) noexcept {
  return code <= NGHTTP2_HTTP_1_1_REQUIRED ? static_cast<reset_code>(code) : reset_code::internal_error;
}

}  // namespace sluice::http2::detail
