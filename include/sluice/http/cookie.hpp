#pragma once

// A server's side of cookies (RFC 6265).

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/http/date.hpp>

namespace sluice::http {

/// Views of a `Cookie` value.
struct cookie_pair {
  std::string_view name;
  std::string_view value;

  bool operator==(const cookie_pair&) const = default;
};

/// The cookies of a `Cookie` value, in order. Nothing is decoded, but quotes around a value are dropped. A
/// piece without a name is passed over, so that another program's odd cookie hides none of yours.
std::vector<cookie_pair> parse_cookies(std::string_view field_value);

/// The first cookie of exactly that name, which browsers make the one with the longest path.
std::optional<std::string_view> find_cookie(std::string_view field_value, std::string_view name) noexcept;

/// Whether requests that other sites cause carry a cookie. `lax` allows it only for links to this site.
enum class cross_site : std::uint8_t { strict, lax, none };

/// A cookie to set. By default it is for all of this host, for HTTPS only, hidden from scripts, and gone when
/// the browser closes.
struct cookie {
  std::string name;

  /// Printable ASCII without space, `"`, `,`, `;` and `\`. `percent_encode` makes any text fit.
  std::string value = {};

  std::string path = "/";

  /// Shares the cookie with all hosts beneath this name.
  std::string domain = {};

  /// Zero or less deletes the cookie. It takes precedence over `expires`.
  std::optional<std::chrono::seconds> max_age = {};
  std::optional<date> expires = {};

  /// Turn it off for a site that has no TLS, or browsers drop the cookie.
  bool secure = true;
  bool http_only = true;
  cross_site same_site = cross_site::lax;

  /// Gives each site that embeds this one a cookie of its own.
  bool partitioned = false;
};

/// The value of a `Set-Cookie` field. Throws if the cookie would break it, or if browsers would drop it.
std::string format_set_cookie(const cookie& wanted);

}  // namespace sluice::http
