#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <sluice/loop/future.hpp>
#include <sluice/tls/identity.hpp>
#include <sluice/tls/session.hpp>

struct ssl_ctx_st;

namespace sluice::tls {

namespace detail {
class server_core;
class client_core;
}  // namespace detail

/// Is given OpenSSL's `SSL_CTX` once, after Sluice has set it up, for what these options do not cover.
using native_setup = std::function<void(ssl_ctx_st*)>;

/// For a `server_context`.
struct server_options {
  /// A client gets those that have the name it asks for, else those with a wildcard for it, else those with
  /// the names of the first. A name can have one for each kind of key.
  std::vector<identity_source> identities = {};

  /// Is asked, on the channel's loop, for a name that none of those has. The name is the client's word, in
  /// lower case, and holds only letters, digits, `-`, `_` and inner dots. An error fails the handshake.
  /// If the channel ends first, the future is abandoned.
  std::function<future<std::optional<identity>>(const std::string& name)> find_identity = {};

  /// The PEM of the authorities that sign clients' certificates. With it, a client must show one.
  std::optional<std::string> trust = {};

  /// Admits clients that show none. One that is shown must still be good.
  bool allow_anonymous = false;

  /// For ALPN, the best first. A client that offers only others is refused.
  std::vector<std::string> protocols = {};

  version oldest_version = version::tls_1_2;
  duration handshake_timeout = std::chrono::seconds(10);

  /// Whether clients get tickets with which to resume.
  bool resume_sessions = true;

  /// How long a ticket is good. The key that seals them changes as often, and is wiped at twice that age.
  duration ticket_lifetime = std::chrono::hours(2);

  /// A file to which every connection's secrets are added, so that Wireshark can read the traffic.
  std::string key_log = {};
  native_setup setup = {};
};

/// For a `client_context`.
struct client_options {
  /// The PEM of the authorities to trust, in place of the system's.
  std::optional<std::string> trust = {};

  /// For servers that ask for one.
  std::optional<identity_source> identity = {};

  /// Accepts any certificate for any name, so that anybody on the way can read and change the traffic.
  bool insecure_accept_any_server = false;

  /// For ALPN.
  std::vector<std::string> protocols = {};

  version oldest_version = version::tls_1_2;
  duration handshake_timeout = std::chrono::seconds(10);

  /// For how many servers a session is kept, to resume it.
  std::size_t max_cached_sessions = 1024;

  std::string key_log = {};
  native_setup setup = {};
};

/// What a server's connections share. Copies share it too, and any thread may use them.
///
/// Making and reloading one reads files, so keep both off the loops. They throw an error that names the file
/// and the cause.
class server_context {
 public:
  explicit server_context(server_options options);
  explicit server_context(std::string certificate, std::string key = {})
      : server_context(
            server_options{.identities = {{.certificate = std::move(certificate), .key = std::move(key)}}}) {}

  /// Reads the files again, for new connections. If any is broken, or is new and out of date, nothing
  /// changes.
  void reload() const;

  /// The same, with other identities from now on.
  void reload(std::vector<identity_source> identities) const;

 private:
  friend class codec;

  std::shared_ptr<detail::server_core> core_;
};

/// What a client's connections share: whom it trusts, its identity and its sessions. Copies, threads and
/// errors are as for a `server_context`.
class client_context {
 public:
  explicit client_context(client_options options = {});

  /// Reads the files again, and forgets the sessions.
  void reload() const;

 private:
  friend class codec;

  std::shared_ptr<detail::client_core> core_;
};

}  // namespace sluice::tls
