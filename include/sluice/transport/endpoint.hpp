#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <sluice/base/address.hpp>
#include <sluice/channel/channel.hpp>

namespace sluice {

/// Where a client wants to go: an address, or a host name with a port.
class endpoint {
 public:
  /// That address, with no look-up.
  explicit endpoint(const address& literal) noexcept : literal_(literal), port_(literal.port()) {}

  /// Reads what `address::parse` does, and names such as "Example.COM.:443". "localhost" counts as a name,
  /// because it has two addresses. "unix:80" is refused, since it could mean a host and a port.
  [[nodiscard]] static result<endpoint> parse(std::string_view text);

  /// Takes only a name or an IP address, so a peer's text cannot lead to a unix socket or into the process.
  [[nodiscard]] static result<endpoint> parse(std::string_view host, int port);

  bool has_name() const noexcept { return !name_.empty(); }

  /// In lower case. It keeps a final dot, which turns the search domains off.
  const std::string& name() const noexcept { return name_; }

  /// No address at all, if it has a name.
  const address& literal() const noexcept { return literal_; }

  std::uint16_t port() const noexcept { return port_; }
  std::string to_string() const;

  bool operator==(const endpoint&) const = default;

 private:
  endpoint(std::string name, std::uint16_t port) noexcept : name_(std::move(name)), port_(port) {}

  std::string name_;
  address literal_;
  std::uint16_t port_;
};

/// The name, without a final dot, that a client's channel was connected to. It is set before the pipeline is
/// built, and unset after a connect to an address. Through a proxy it is the destination's name or IP
/// address.
[[gnu::visibility("default")]] inline const attribute<std::string> remote_name;

}  // namespace sluice
