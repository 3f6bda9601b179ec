#include "http/formats/target.hpp"

#include <sluice/http/status.hpp>
#include <sluice/http/versions.hpp>

#include "http/formats/decimal.hpp"
#include "http/formats/splitting.hpp"

namespace sluice::http {
namespace {

constexpr character_set host_characters =
    letter_characters | digit_characters | character_set("-._~%!$&'()*+,;=");
constexpr character_set literal_host_characters = host_characters | character_set(":");

}  // namespace

/// RFC 3986, section 3.2.
bool is_authority(std::string_view text) noexcept {
  if (skip_prefix("[", text)) {
    if (take_first(literal_host_characters.span(text), text).empty() || !skip_prefix("]", text)) return false;
  } else {
    text.remove_prefix(host_characters.span(text));
  }
  return text.empty() || (skip_prefix(":", text) && digit_characters.contains_all(text));
}

bool is_pathless_target(std::string_view method, std::string_view target) noexcept {
  if (method != "CONNECT") return method == "OPTIONS" && target == "*";
  const std::size_t colon = target.rfind(':');
  return colon != 0 && colon != std::string_view::npos && is_authority(target) &&
         detail::parse_port(target.substr(colon + 1));
}

std::string_view authority_of(std::string_view target) noexcept {
  target.remove_prefix(target.find("://") + 3);
  return target.substr(0, target.find_first_of("/?"));
}

[[gnu::noinline]] std::string_view detail::checked_authority_of(std::string_view target) {
  const std::size_t scheme_size = scheme_characters.span(target);
  if (scheme_size == 0 || !target.substr(scheme_size).starts_with("://"))
    throw status_error(400, "the target is neither a path nor a URL");
  const std::string_view authority = authority_of(target);
  if (authority.empty() || authority.starts_with(':') || !is_authority(authority))
    throw status_error(400, "the target has no valid host");
  return authority;
}

}  // namespace sluice::http
