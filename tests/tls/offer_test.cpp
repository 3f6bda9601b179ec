// ALPN by what a pipeline offers.

#include "support/thrown_by.hpp"
#include "tls/channel_fixture.hpp"

namespace sluice::test::offer_test {
namespace {

using names = std::vector<std::string>;

pipeline_builder offering(std::function<tls::codec()> make, names protocols) {
  return [make = std::move(make), protocols = std::move(protocols)](pipeline& p) {
    p.add(make()).find<tls::codec>()->offer(protocols);
  };
}

pipeline_builder server(names protocols, const tls::server_context& with = serving_context()) {
  return offering([with] { return tls::codec(with); }, std::move(protocols));
}

pipeline_builder client(names protocols, const tls::client_context& with = trusting_context()) {
  return offering([with] { return tls::codec(with, "localhost"); }, std::move(protocols));
}

std::string agreed(const pipeline_builder& serving, const pipeline_builder& asking) {
  embedded_channel one(serving);
  embedded_channel other(asking);
  for (std::string wire; !(wire = other.sent()).empty();) {
    one.receive(wire);
    if (const std::string answer = one.sent(); !answer.empty()) other.receive(answer);
  }
  const std::optional<tls::session> ours = one.channel().get(tls::negotiated);
  const std::optional<tls::session> theirs = other.channel().get(tls::negotiated);
  if (!ours || !theirs) return "(failed)";
  EXPECT_EQ(ours->protocol, theirs->protocol);
  return ours->protocol;
}

TEST(an_offer_of_protocols, counts_for_its_own_connection_in_the_servers_order) {
  EXPECT_EQ(agreed(server({"a", "b", "c"}), client({"c", "b"})), "b");
  EXPECT_EQ(agreed(server({}), client({"a"})), "");
  EXPECT_EQ(agreed(server({"a"}), client({})), "");
  EXPECT_EQ(agreed(server({"a"}), client({"b"})), "(failed)");
}

TEST(an_offer_of_protocols, yields_to_those_of_the_context) {
  tls::server_options only_b = serving_options();
  only_b.protocols = {"b"};
  EXPECT_EQ(agreed(server({"a", "b"}, tls::server_context(only_b)), client({"a", "b"})), "b");
  const tls::client_context asks_for_b({.trust = own_identity().certificate, .protocols = {"b"}});
  EXPECT_EQ(agreed(server({"a", "b"}), client({"a"}, asks_for_b)), "b");
}

TEST(an_offer_of_protocols, is_refused_for_a_name_that_cannot_be_sent) {
  for (const std::string& bad : {std::string(), std::string(256, 'a')})
    EXPECT_EQ(thrown_by([&] { tls::codec(serving_context()).offer({bad}); }), std::errc::invalid_argument);
}

}  // namespace
}  // namespace sluice::test::offer_test
