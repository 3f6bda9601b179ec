// A SOCKS5 server. It has CONNECT, to names and to IPv4 and IPv6 addresses, and refuses BIND and UDP
// ASSOCIATE. It has no authentication and no rules: whoever can reach it can reach all that this machine can.

#include <sluice/socks.hpp>

#include "command_line.hpp"

namespace {

namespace socks = sluice::socks;

struct gateway : sluice::reader<socks::greeting, socks::request> {
  void on_read(sluice::context& ctx, socks::greeting offer) override {
    using enum socks::method;
    ctx.write(socks::method_choice{offer.offers(no_authentication) ? no_authentication : none_acceptable});
  }

  void on_read(sluice::context& ctx, socks::request asked) override {
    if (asked.command != socks::command::connect)
      return ctx.write(socks::reply{socks::reply_code::command_not_supported});
    const sluice::channel client = ctx.channel();
    sluice::relay(client, sluice::client_bootstrap(client.loop()), asked.destination,
                  [client](const auto& outcome) { client.write(socks::reply::to_connect(outcome)); });
  }
};

}  // namespace

int main(int argc, char** argv) {
  return example::serve(argc, argv,
                        "A SOCKS5 server with CONNECT, and no BIND, UDP ASSOCIATE or authentication.",
                        [](sluice::pipeline& p) { p.add(socks::server_codec()).add(gateway()); });
}
