#include <sluice/socks/client_tunnel.hpp>

#include "socks/wire.hpp"

namespace sluice::socks {
namespace {

[[noreturn]] void refuse_option(std::string_view cause) {
  throw error(std::errc::invalid_argument, "use a SOCKS5 proxy", cause);
}

[[noreturn]] void deny(std::string_view cause) { throw error(std::errc::permission_denied, "", cause); }

std::optional<login> login_in(const tunnel_options& options) {
  if (options.user.empty() && !options.password.empty()) refuse_option("a password needs a user");
  if (options.user.empty()) return std::nullopt;
  login given{.user = options.user, .password = options.password};
  (void)wire::encode(given);  // It throws for what is too long.
  return given;
}

}  // namespace

proxy_hop proxy(std::string_view host_and_port, tunnel_options options) {
  const result<endpoint> server = endpoint::parse(host_and_port);
  // The parser's error would quote the password.
  if (!server && host_and_port.contains('@'))
    refuse_option("give it as host:port, and the user and password in its options");
  if (!server) throw server.error();
  (void)client_tunnel(endpoint(address::any(0)), options);  // Bad options throw now, and not at each connect.
  return {.server = *server,
          .add_handlers = [options = std::move(options)](pipeline& handlers, const endpoint& destination) {
            handlers.add(client_tunnel(destination, options));
          }};
}

client_tunnel::client_tunnel(endpoint destination, const tunnel_options& options)
    : tunnel_handshake("SOCKS5", std::move(destination), options.handshake_timeout, wire::longest_message),
      login_(login_in(options)) {}

void client_tunnel::ask(context& ctx) {
  greeting offer{{method::no_authentication}};
  if (login_) offer.methods.push_back(method::password);
  ctx.write(wire::encode(offer));
}

tunnel_handshake::progress client_tunnel::read_answer(context& ctx, bytes& input) {
  if (awaited_ == answer::method_choice) {
    if (const auto choice = wire::take_method_choice(input)) follow(ctx, choice->method);
  } else if (awaited_ == answer::login_verdict) {
    const auto verdict = wire::take_login_verdict(input);
    if (verdict && !verdict->is_accepted) deny("the proxy has refused the user or the password");
    if (verdict) send_request(ctx);
  } else {
    // The code is enough for a refusal, whose address some proxies leave out or get wrong.
    const auto code = wire::peek_reply_code(input);
    if (code && code != reply_code::succeeded) throw reply_error(*code);
    if (wire::take_reply(input)) return progress::stands;
  }
  return progress::goes_on;
}

void client_tunnel::follow(context& ctx, method chosen) {
  if (chosen == method::no_authentication) return send_request(ctx);
  if (chosen != method::password && chosen != method::none_acceptable)
    throw error(errc::malformed, "", "the proxy has chosen a method that was not offered");
  if (!login_) deny("the proxy wants authentication, and no user was given");
  if (chosen == method::none_acceptable) deny("the proxy takes no password, and wants authentication");
  awaited_ = answer::login_verdict;
  ctx.write(wire::encode(*login_));
}

void client_tunnel::send_request(context& ctx) {
  awaited_ = answer::reply;
  ctx.write(wire::encode(request{.destination = destination()}));
}

}  // namespace sluice::socks
