// Both codecs of SOCKS5 and its datagrams. The splits do not matter, no address leads off the network, and
// the client's codec reads what the server's has written.

#include <sluice/socks.hpp>

#include <algorithm>

#include "../../tests/socks/printer.hpp"
#include "harness.hpp"

namespace sluice::fuzz::socks_fuzz {
namespace {

void check_is_host(const endpoint& where) {
  check(where.has_name() || (where.literal().is_ip() && where.literal().scope() == 0));
}

void check_ends_at_its_error(const results& seen) {
  const auto is_error = [](const std::string& each) { return each.starts_with("error: "); };
  check(seen.end() - std::ranges::find_if(seen, is_error) <= 1);
}

pipeline_builder client_that_asks(bool logs_in, const socks::request& asked) {
  return [=](pipeline& p) {
    const channel server = p.add(socks::client_codec()).add(test::socks_printer()).channel();
    server.write(socks::greeting());
    if (logs_in) server.write(socks::login());
    server.write(asked);
  };
}

void fuzz_server(input& in) {
  std::optional<socks::request> asked;
  const testing::decoded_stream whole = decode_stream(in, [&](pipeline& p) {
    p.add(socks::server_codec());
    p.add([&](context& ctx, socks::request each) { ctx.pass(*(asked = each)); }).add(test::socks_yes_man());
  });
  check_ends_at_its_error(whole.results);
  if (!asked) return;
  check_is_host(asked->destination);
  const results answers = testing::check_splits(client_that_asks(whole.sent[1] == 2, *asked), whole.sent);
  check_equal({answers.back()}, {"reply 0 " + asked->destination.to_string()});
}

void fuzz_client(input& in) {
  const socks::command wanted = in.ConsumeBool() ? socks::command::bind : socks::command::connect;
  const pipeline_builder build = client_that_asks(in.ConsumeBool(), {wanted, *endpoint::parse("a.test:1")});
  check_ends_at_its_error(decode_stream(in, build).results);
}

void fuzz_datagram(input& in) {
  const auto packet = socks::udp_packet::parse(bytes::wrap(in.ConsumeRemainingBytesAsString()));
  if (!packet) return;
  check_is_host(packet->remote);
  const auto again = socks::udp_packet::parse(packet->serialize());
  check(again && again->remote == packet->remote && again->data == packet->data &&
        again->fragment == packet->fragment);
}

const target socks_target([](input& in) {
  in.PickValueInArray({fuzz_server, fuzz_client, fuzz_datagram})(in);
});

}  // namespace
}  // namespace sluice::fuzz::socks_fuzz
