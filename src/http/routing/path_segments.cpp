#include "http/routing/path_segments.hpp"

#include <sluice/http/percent_encoding.hpp>
#include <sluice/http/status.hpp>

namespace sluice::http {
namespace detail {

std::string decoded_segment(std::string_view text) {
  if (!has_escapes(text)) return std::string(text);
  result<std::string> plain = percent_decode(text);
  if (!plain) throw status_error(400, "the path has a % without two hexadecimal digits");
  return std::move(*plain);
}

std::string canonical_path(std::string_view path) {
  constexpr character_set plain_characters = character_set::range(0, 0xff) - "%/";
  std::string canonical;
  while (!path.empty())
    canonical += '/' + percent_encode(decoded_segment(take_segment(path)), plain_characters);
  return canonical;
}

void decode_needless_escapes(request_head& head) {
  const std::string_view path = head.path();
  if (!has_escapes(path)) return;
  decoded_segment(path);  // Or "%%36%31" would become an escape.
  const std::string_view target = head.target();
  const auto path_start = static_cast<std::size_t>(path.data() - target.data());
  std::string plain(target.substr(0, path_start));
  for (std::size_t at = 0; at < path.size(); ++at) {
    const char meant = path[at] == '%' ? decoded_segment(path.substr(at, 3)).front() : '%';
    const bool is_needless = unreserved_characters.contains(meant);
    plain += is_needless ? meant : path[at];
    if (is_needless) at += 2;
  }
  head.set_target(plain.append(target.substr(path_start + path.size())));
}

}  // namespace detail

std::string request::parameter(std::string_view name) const {
  std::string_view actual = path();
  for (std::string_view pattern = pattern_.view(); !pattern.empty() && !actual.empty();) {
    const std::string_view wanted = detail::take_segment(pattern);
    const bool has_name = !wanted.empty() && detail::is_same_text(wanted.substr(1), name);
    if (has_name && wanted.front() == '*') return detail::decoded_segment(actual.substr(1));
    const std::string_view segment = detail::take_segment(actual);
    if (has_name && wanted.front() == ':') return detail::decoded_segment(segment);
  }
  throw error(std::errc::invalid_argument, "get the parameter '" + std::string(name) + "'",
              "the route's pattern has none of that name");
}

}  // namespace sluice::http
