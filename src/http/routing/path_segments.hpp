#pragma once

// A path as the router sees it: split first, and then decoded. A bad escape throws a `status_error`.

#include <string>
#include <string_view>

#include <sluice/http/messages.hpp>

#include "http/formats/scan.hpp"

namespace sluice::http::detail {

/// Takes the next segment of a path that starts with a slash. Most are too short to be worth a call.
[[gnu::always_inline]] inline std::string_view take_segment(std::string_view& path) noexcept {
  std::size_t end = 1;
  while (end < path.size() && path[end] != '/') ++end;
  const std::string_view segment(path.data() + 1, end - 1);
  path.remove_prefix(end);
  return segment;
}

[[gnu::always_inline]] inline bool has_escapes(std::string_view text) noexcept {
  return has_any(text, is_byte<'%'>);
}

std::string decoded_segment(std::string_view text);

/// Only the escapes that keep a character from being special stay.
std::string canonical_path(std::string_view path);

/// Turns "/%61dmin" into "/admin", so that a check of the path cannot be passed by another spelling of a
/// route.
void decode_needless_escapes(request_head& head);

}  // namespace sluice::http::detail
