#pragma once

// The messages of RFC 1928 and RFC 1929, in the order in which they are sent. The client's and the server's
// take turns. The enumerations can hold any byte, also one that has no name here.

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include <sluice/transport/endpoint.hpp>

namespace sluice::socks {

/// A way to authenticate.
enum class method : std::uint8_t { no_authentication = 0, gssapi = 1, password = 2, none_acceptable = 0xff };

/// A client's first message: the methods that it has.
struct [[gnu::visibility("default")]] greeting {
  bool offers(method wanted) const noexcept { return std::ranges::find(methods, wanted) != methods.end(); }
  bool operator==(const greeting&) const = default;

  /// At most 255.
  std::vector<method> methods = {};
};

/// The server's answer to a `greeting`.
struct [[gnu::visibility("default")]] method_choice {
  bool operator==(const method_choice&) const = default;

  socks::method method = method::none_acceptable;
};

/// A client's credentials, which come only if `method::password` was chosen. Each has at most 255 bytes.
struct [[gnu::visibility("default")]] login {
  bool operator==(const login&) const = default;

  std::string user = {};
  std::string password = {};
};

/// The server's answer to a `login`.
struct [[gnu::visibility("default")]] login_verdict {
  bool operator==(const login_verdict&) const = default;

  bool is_accepted = false;
};

/// What a `request` asks for.
enum class command : std::uint8_t { connect = 1, bind = 2, udp_associate = 3 };

/// A client's last message: what to do, and where.
struct [[gnu::visibility("default")]] request {
  bool operator==(const request&) const = default;

  socks::command command = command::connect;

  /// A name or an IP address, and never a unix socket or a name within the process.
  endpoint destination;
};

/// How a `request` went.
enum class reply_code : std::uint8_t {
  succeeded,
  general_failure,
  not_allowed,
  network_unreachable,
  host_unreachable,
  connection_refused,
  ttl_expired,  ///< Servers also say this of a connect that has timed out.
  command_not_supported,
  address_type_not_supported,
};

/// The server's answer to a `request`.
///
/// A `command::bind` that succeeds has two: one when the server listens, and one when it has accepted.
struct [[gnu::visibility("default")]] reply {
  /// What to tell a client of a connect's outcome: the address that it was made from, or why it failed.
  static reply to_connect(const result<channel>& outcome);

  bool operator==(const reply&) const = default;

  reply_code code = reply_code::succeeded;

  /// The default, 0.0.0.0:0, also stands for a name that was received and is not valid.
  endpoint bound = endpoint(address(std::array<std::uint8_t, 4>{}, 0));
};

/// The error for a reply that is no success. It has the `std::errc` that a direct connect would have had,
/// such as `connection_refused`; `operation_not_permitted` for `not_allowed`; or else `connection_aborted`.
error reply_error(reply_code code);

}  // namespace sluice::socks
