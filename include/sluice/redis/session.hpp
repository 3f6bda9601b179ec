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

struct credentials {
  std::string_view user;
  std::string_view password;
};

/// A base for the handler behind a `server_codec`, with what all servers have in common. Override `on_read`,
/// and write one reply for each command.
class session : public reader<command&&> {
 public:
  /// Answers a command that is malformed or too long as Redis does: with an error, and a close.
  void on_error(context& ctx, const error& failure) override;

  void on_input_closed(context& ctx) override { on_leaving(ctx); }
  void on_shutdown(context& ctx) override { on_leaving(ctx); }
  void on_inactive(context& ctx) override { on_leaving(ctx); }

 protected:
  explicit session(server_identity identity) noexcept : identity_(identity) {}

  /// Carries out and answers `HELLO [version [AUTH user password] [SETNAME name]]`. One that is refused
  /// changes nothing.
  void hello(context& ctx, const command& asked);

  /// Answers QUIT, and closes.
  void quit(context& ctx, const command& /*asked*/) { close_with(ctx, value::ok()); }

  /// The place to end subscriptions. It comes ahead of a close by QUIT, a protocol error, the peer's FIN or a
  /// shutdown, so that no other thread's write arrives too late, and again at any end. It never comes from
  /// inside a write, so it may take a lock that publishers hold.
  virtual void on_leaving(context& /*ctx*/) {}

  /// Whether a HELLO with these credentials, or with none, may go ahead. By default it is as for a Redis with
  /// no password: any is good for the user "default".
  virtual bool admit(const std::optional<credentials>& given) { return !given || given->user == "default"; }

  protocol version() const noexcept { return version_; }
  const std::string& client_name() const noexcept { return client_name_; }

 private:
  void close_with(context& ctx, value last_reply);

  server_identity identity_;
  std::string client_name_;
  protocol version_ = protocol::resp2;
};

}  // namespace sluice::redis
