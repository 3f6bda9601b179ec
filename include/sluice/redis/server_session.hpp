#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <sluice/channel/handler.hpp>
#include <sluice/redis/command.hpp>

namespace sluice::redis {

/// What HELLO says of a server. The text must outlive the sessions.
struct server_identity {
  std::string_view name;
  std::string_view version;
};

/// What a client has given with AUTH or HELLO. The views last as long as its command.
struct credentials {
  std::string_view user;
  std::string_view password;
};

/// A base for the handler behind a `server_codec`, with what all servers have in common. Override `on_read`,
/// and write one reply for each command. End subscriptions in `on_inactive`, which never comes from inside a
/// write, and so may take a lock that publishers hold.
class server_session : public reader<command&&>, public virtual per_channel {
 public:
  /// Answers a command that is malformed or too long as Redis does: with an error, and a close.
  void on_error(context& ctx, const error& failure) override;

 protected:
  explicit server_session(server_identity identity) noexcept : identity_(identity) {}

  /// Carries out and answers `HELLO [version [AUTH user password] [SETNAME name]]`. One that is refused
  /// changes nothing.
  void hello(context& ctx, const command& asked);

  /// Carries out and answers `AUTH [user] password`, which is how clients of RESP2 log in.
  void auth(context& ctx, const command& asked);

  /// Answers QUIT, and closes.
  void quit(context& ctx, const command& /*asked*/) { close_with(ctx, value::ok()); }

  /// Whether the client is let in with these credentials, or with none. By default it is as for a Redis with
  /// no password: any is good for the user "default".
  virtual bool admit(const std::optional<credentials>& given) { return !given || given->user == "default"; }

  /// Whether the client has been let in, or is without credentials. If not, it writes NOAUTH. A server with
  /// passwords asks this before each command but HELLO, AUTH and QUIT, because nothing else stops one.
  bool admit_or_refuse(context& ctx) { return is_admitted_ || log_in(ctx, std::nullopt); }

  redis::version version() const noexcept { return version_; }
  const std::string& client_name() const noexcept { return client_name_; }

 private:
  bool log_in(context& ctx, const std::optional<credentials>& given);
  static void close_with(context& ctx, value last_reply);

  server_identity identity_;
  std::string client_name_;
  redis::version version_ = redis::version::resp2;
  bool is_admitted_ = false;
};

}  // namespace sluice::redis
