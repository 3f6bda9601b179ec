#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <sluice/base/error.hpp>
#include <sluice/transport/endpoint.hpp>

namespace sluice::http {

/// An absolute `http` or `https` URL (RFC 3986), in a normal form whose parts are safe to put in a request.
class url {
 public:
  /// Drops the white space around the text, lowers the case of scheme and host, resolves "." and "..", and
  /// escapes what needs it. Escapes that are there stay. An error quotes the text only from its last "@".
  [[nodiscard]] static result<url> parse(std::string_view text);

  /// Where a link or a `Location` leads from here (RFC 3986, section 5). User and password carry over only if
  /// the reference names no host.
  [[nodiscard]] result<url> resolve(std::string_view reference) const;

  bool is_secure() const noexcept { return is_secure_; }
  std::string_view scheme() const noexcept { return is_secure_ ? "https" : "http"; }

  /// Both are decoded, and empty if there are none.
  const std::string& user() const noexcept { return user_; }
  const std::string& password() const noexcept { return password_; }

  /// A name or an IP address, without brackets.
  std::string host() const;
  std::uint16_t port() const noexcept { return destination_.port(); }

  /// What to connect to.
  const endpoint& destination() const noexcept { return destination_; }

  /// This, the query and the fragment are still escaped. The path starts with "/".
  const std::string& path() const noexcept { return path_; }
  const std::optional<std::string>& query() const noexcept { return query_; }
  const std::optional<std::string>& fragment() const noexcept { return fragment_; }

  /// The value of `Host`, as in "example.com" or "[::1]:8080". It leaves out the scheme's default port.
  std::string_view authority() const noexcept {
    return std::string_view(origin_).substr(scheme().size() + 3);
  }

  /// As in "https://example.com". Two URLs have the same origin exactly if these are equal.
  const std::string& origin() const noexcept { return origin_; }

  /// For the request line: the path and the query.
  std::string target() const;

  /// Without user and password, so that it can be logged.
  std::string to_string() const;

  bool operator==(const url&) const = default;

 private:
  struct components;

  url(bool is_secure, endpoint destination);

  static result<url> make(std::string_view text, const url* base);
  static result<url> root_of(const components& parts, const url* base);
  void follow(const components& parts);

  endpoint destination_;
  std::string origin_;
  std::string user_;
  std::string password_;
  std::string path_ = "/";
  std::optional<std::string> query_;
  std::optional<std::string> fragment_;
  bool is_secure_;
};

}  // namespace sluice::http
