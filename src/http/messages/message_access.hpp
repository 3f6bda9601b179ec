#pragma once

// What the codecs and the router know of the messages' insides.

#include <cstdint>
#include <optional>
#include <string_view>

#include <sluice/http/messages.hpp>

#include "http/messages/notable.hpp"

namespace sluice::http::detail {

/// Compares the numbers of two requests, which wrap around.
inline bool is_before(std::uint32_t request, std::uint32_t other) noexcept {
  return static_cast<std::int32_t>(request - other) < 0;
}

/// Copies the pieces side by side, into room that is there.
template <class... Pieces>
[[gnu::always_inline]] inline void write_all(buffer& out, Pieces... pieces) {
  const std::size_t size = (pieces.size() + ...);
  char* next = out.prepare(0).data();
  (copy_bytes(std::exchange(next, next + pieces.size()), pieces), ...);
  out.commit(size);
}

struct message_access {
  // The text of these two has been checked.
  static headers make_headers(bytes text, std::uint8_t notable) noexcept {
    return {std::move(text), notable};
  }
  static request_head make_request_head(bytes line, std::size_t method_size, headers&& fields) noexcept {
    return {std::move(line), method_size, std::move(fields)};
  }

  static std::uint8_t notable_in(const headers& fields) noexcept { return fields.notable_; }
  static std::string_view line_of(const request_head& head) noexcept { return head.line_.view(); }

  static void set_pattern(request& routed, std::string_view pattern) {
    routed.pattern_ = bytes::copy_of(pattern);
  }
};

/// Whether they have any of these `notable` fields.
inline bool has_notable(const headers& fields, unsigned which) noexcept {
  return (message_access::notable_in(fields) & which) != 0;
}

/// The size of its body, unless that shows only at the end.
inline std::optional<std::uint64_t> body_size(const response& whole) noexcept {
  if (!whole.streamed) return whole.body.size();
  const file* const rest = whole.streamed->as_file();
  return rest != nullptr ? std::optional(whole.body.size() + rest->size()) : std::nullopt;
}

inline bool says_close(const headers& fields) noexcept {
  return has_notable(fields, notable::connection) && fields.has_item("Connection", "close");
}

}  // namespace sluice::http::detail
