#include <sluice/http/cookie.hpp>

#include <algorithm>
#include <cstddef>

#include <sluice/base/error.hpp>
#include <sluice/http/field_syntax.hpp>

#include "http/formats/splitting.hpp"

namespace sluice::http {
namespace {

constexpr character_set cookie_value_characters = character_set::range('!', '~') - "\",;\\";
constexpr character_set cookie_path_characters = character_set::range(' ', '~') - ";";
constexpr character_set cookie_domain_characters = letter_characters | digit_characters | character_set("-.");

// Browsers ignore what is longer.
constexpr std::size_t longest_cookie = 4096;
constexpr std::size_t longest_cookie_attribute = 1024;

std::optional<cookie_pair> take_cookie(std::string_view& rest) noexcept {
  while (!rest.empty()) {
    const auto [before, after] = split_at_first('=', take_until(';', rest));
    const std::string_view name = trim_blanks(before);
    if (name.empty() || !after) continue;
    const std::string_view value = trim_blanks(*after);
    const bool is_quoted = value.size() >= 2 && value.starts_with('"') && value.ends_with('"');
    return cookie_pair{name, is_quoted ? value.substr(1, value.size() - 2) : value};
  }
  return std::nullopt;
}

std::optional<std::string> objection_to_cookie_text(const cookie& wanted) {
  if (!cookie_value_characters.contains_all(wanted.value)) {
    return R"(a value is printable ASCII without space, '"', ',', ';' and '\'; use percent_encode)";
  }
  if (!wanted.path.empty() && !wanted.path.starts_with('/')) return "a path must start with '/'";
  if (!cookie_path_characters.contains_all(wanted.path)) return "a path is printable ASCII without ';'";
  if (!cookie_domain_characters.contains_all(wanted.domain)) return "a domain is a host name, without a port";
  if (wanted.name.size() + wanted.value.size() > longest_cookie) {
    return "name and value can have at most " + std::to_string(longest_cookie) + " bytes together";
  }
  if (std::max(wanted.path.size(), wanted.domain.size()) > longest_cookie_attribute) {
    return "a path or a domain can have at most " + std::to_string(longest_cookie_attribute) + " bytes";
  }
  return std::nullopt;
}

std::optional<std::string> objection_to_cookie_scope(const cookie& wanted) {
  const bool is_host_bound = starts_with_ignoring_case(wanted.name, "__Host-");
  if (is_host_bound && (wanted.path != "/" || !wanted.domain.empty())) {
    return "with this prefix it must have the path '/' and no domain";
  }
  if (wanted.secure) return std::nullopt;
  if (is_host_bound || starts_with_ignoring_case(wanted.name, "__Secure-")) {
    return "with this prefix it must be secure";
  }
  if (wanted.same_site == cross_site::none) return "with SameSite=None it must be secure";
  if (wanted.partitioned) return "to be partitioned it must be secure";
  return std::nullopt;
}

std::string_view same_site_text(cross_site rule) noexcept {
  if (rule == cross_site::strict) return "Strict";
  return rule == cross_site::lax ? "Lax" : "None";
}

}  // namespace

std::vector<cookie_pair> parse_cookies(std::string_view field_value) {
  constexpr std::size_t usual_count = 16;
  std::vector<cookie_pair> cookies;
  if (!field_value.empty()) cookies.reserve(usual_count);
  while (const auto next = take_cookie(field_value)) cookies.push_back(*next);
  return cookies;
}

std::optional<std::string_view> find_cookie(std::string_view field_value, std::string_view name) noexcept {
  while (const auto next = take_cookie(field_value)) {
    if (next->name == name) return next->value;
  }
  return std::nullopt;
}

std::string format_set_cookie(const cookie& wanted) {
  if (!is_token(wanted.name))
    throw error(std::errc::invalid_argument, "set a cookie", "its name must be a token");
  for (const auto& objection : {objection_to_cookie_text(wanted), objection_to_cookie_scope(wanted)}) {
    if (objection) throw error(std::errc::invalid_argument, "set the cookie " + wanted.name, *objection);
  }

  std::string text = wanted.name + "=" + wanted.value;
  if (!wanted.path.empty()) text.append("; Path=").append(wanted.path);
  if (!wanted.domain.empty()) text.append("; Domain=").append(wanted.domain);
  if (wanted.max_age) {
    text.append("; Max-Age=").append(std::to_string(std::max(*wanted.max_age, {}).count()));
  }
  if (wanted.expires) text.append("; Expires=").append(format_date(*wanted.expires).to_string());
  if (wanted.secure) text += "; Secure";
  if (wanted.http_only) text += "; HttpOnly";
  text.append("; SameSite=").append(same_site_text(wanted.same_site));
  if (wanted.partitioned) text += "; Partitioned";
  return text;
}

}  // namespace sluice::http
