// Whom each side trusts, and what it learns of the other.

#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <iomanip>
#include <sstream>

#include <sluice/bootstrap/client_bootstrap.hpp>

#include "meeting.hpp"
#include "support/test_server.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::contexts::verification_test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

std::optional<error> verdict_on(const tls::identity_source& shown, const std::string& name = "a.test") {
  const meeting met(trusting_client(), server_with(shown), name);
  EXPECT_EQ(met.server.heard.empty(), met.client.failure.has_value());
  return met.client.failure;
}

TEST(a_tls_client, follows_the_chain_to_its_authority) {
  const issued leaf = make_leaf(make_intermediate(authority()), {.names = {"a.test"}});
  EXPECT_FALSE(verdict_on(source_of(leaf)));
  EXPECT_THAT(
      verdict_on({leaf.certificate, leaf.key}),
      is_error(tls::errc::untrusted, "CN=test intermediate, is no trusted authority, or the peer left"));
}

TEST(a_tls_client, refuses_what_its_authority_has_not_signed_for_a_server) {
  const certificate_request request{.names = {"a.test"}};
  EXPECT_THAT(verdict_on(source_of(make_self_signed(request))),
              is_error(tls::errc::untrusted, "self-signed"));
  // This authority has the same name, but another key.
  EXPECT_THAT(verdict_on(source_of(make_leaf(make_authority(), request))),
              is_error(tls::errc::untrusted, "not trusted"));
  EXPECT_THAT(verdict_on(source_of(make_leaf(make_leaf(authority(), {.common_name = "b"}), request))),
              is_error(tls::errc::untrusted, "CN=b is not trusted"));
  EXPECT_THAT(verdict_on(signed_for({.names = {"a.test"}, .usage = "clientAuth"})),
              is_error(tls::errc::untrusted, "purpose"));
}

TEST(a_tls_client, says_which_certificate_is_out_of_date) {
  EXPECT_THAT(verdict_on(signed_for({.names = {"a.test"}, .valid_until = -1min})),
              is_error(tls::errc::out_of_date, "CN=test expired on 2"));
  EXPECT_THAT(verdict_on(signed_for({.names = {"a.test"}, .valid_from = 1h})),
              is_error(tls::errc::out_of_date, "CN=test is not valid until 2"));
  const issued middle = make_intermediate(authority(), {.common_name = "middle", .valid_until = -1min});
  EXPECT_THAT(verdict_on(source_of(make_leaf(middle, {.names = {"a.test"}}))),
              is_error(tls::errc::out_of_date, "CN=middle expired"));
}

TEST(a_tls_client, checks_the_host_name_or_address) {
  const tls::identity_source shown =
      signed_for({.common_name = "common.test",
                  .names = {"a.test", "*.b.test", "x*.c.test", "10.0.0.1", "2001:db8::1"}});
  for (const char* name : {"a.test", "A.Test.", "www.b.test", "10.0.0.1", "2001:DB8:0::1", "[2001:db8::1]"})
    EXPECT_FALSE(verdict_on(shown, name)) << name;
  for (const char* name :
       {"b.test", "www.a.test", "x.y.b.test", "xy.c.test", "common.test", "10.0.0.2", "::1"}) {
    EXPECT_THAT(verdict_on(shown, name),
                is_error(tls::errc::wrong_name,
                         std::string(name) + "; it is for a.test, *.b.test, x*.c.test, 10.0.0.1"));
  }
}

TEST(a_tls_client, takes_the_common_name_only_for_a_host_and_without_other_host_names) {
  EXPECT_FALSE(verdict_on(signed_for({.common_name = "a.test"})));
  EXPECT_THAT(verdict_on(signed_for({.common_name = "10.0.0.1"}), "10.0.0.1"),
              is_error(tls::errc::wrong_name, "it is for CN=10.0.0.1"));
}

TEST(a_tls_client, does_not_start_without_a_proper_name) {
  // To OpenSSL the first would mean any name under "test".
  for (const std::string& name : {std::string(".test"), std::string("a.test\0.b", 9), std::string("*.test"),
                                  std::string("unix:/a"), std::string("."), std::string()}) {
    const meeting met(trusting_client(), server_with(for_a()), name);
    EXPECT_THAT(met.client.failure, is_error(std::errc::invalid_argument, "")) << name;
  }
}

TEST(a_tls_client, sends_a_host_name_by_sni_but_no_address) {
  const tls::server_context server = server_with(signed_for({.names = {"a.test", "10.0.0.1"}}));
  EXPECT_EQ(meeting(trusting_client(), server, "A.test.").server.settled.value().server_name, "a.test");
  EXPECT_EQ(meeting(trusting_client(), server, "10.0.0.1").server.settled.value().server_name, "");
}

TEST(a_tls_client, checks_the_name_that_it_connected_to) {
  const tls::server_context secure = server_with(signed_for({.names = {"localhost"}}));
  test_server server({.threads = 1}, [&](pipeline& p) { p.add(tls::codec(secure)); });
  const auto bootstrap = client_bootstrap(server.loops()).pipeline([client = trusting_client()](pipeline& p) {
    p.add(tls::codec(client));
  });
  const int port = server.local_address().port();
  EXPECT_EQ(value_of(bootstrap.connect("LocalHost", port)).get(tls::negotiated).value().server_name,
            "localhost");
  EXPECT_THAT(error_of(bootstrap.connect("127.0.0.1", port)),
              is_error(tls::errc::wrong_name, "name 127.0.0.1"));
}

TEST(a_tls_client, can_trust_an_intermediate_or_a_single_certificate) {
  const issued middle = make_intermediate(authority());
  const issued leaf = make_leaf(middle, {.names = {"a.test"}});
  for (const std::string& trusted : {middle.certificate, leaf.certificate}) {
    const tls::client_context client({.trust = trusted});
    EXPECT_TRUE(meeting(client, server_with(source_of(leaf))).went_well());
    EXPECT_THAT(meeting(client, server_with(for_a())).client.failure, is_error(tls::errc::untrusted, ""));
  }
}

TEST(a_tls_client, trusts_the_systems_file_unless_it_has_its_own) {
  const scratch_folder files;
  const variable file("SSL_CERT_FILE", files.write("all.pem", authority().certificate));
  const variable directory("SSL_CERT_DIR", files.path());
  EXPECT_TRUE(meeting(tls::client_context(), server_with(for_a())).went_well());
  const tls::client_context own({.trust = make_authority({.common_name = "other"}).certificate});
  EXPECT_THAT(meeting(own, server_with(for_a())).client.failure, is_error(tls::errc::untrusted, ""));
}

TEST(a_tls_client, trusts_the_systems_directory) {
  const scratch_folder files;
  const variable file("SSL_CERT_FILE", files / "none");
  const variable directory("SSL_CERT_DIR", files.path());
  EXPECT_THAT(meeting(tls::client_context(), server_with(for_a())).client.failure,
              is_error(tls::errc::untrusted, ""));
  const tls::identity root({authority().certificate, authority().key});
  std::ostringstream name;
  name << std::hex << std::setw(8) << std::setfill('0') << X509_subject_name_hash(root.leaf().native())
       << ".0";
  files.write(name.str(), authority().certificate);
  EXPECT_TRUE(meeting(tls::client_context(), server_with(for_a())).went_well());
}

TEST(a_tls_client, accepts_any_server_only_if_told_to) {
  const tls::client_context careless({.insecure_accept_any_server = true});
  const tls::server_context server = server_with(source_of(make_self_signed({.common_name = "anybody"})));
  EXPECT_EQ(meeting(careless, server).shown(), "anybody");
  EXPECT_EQ(meeting(careless, server, "").shown(), "anybody");
}

TEST(an_empty_tls_trust, is_an_error_on_both_sides) {
  const auto expected = is_error(tls::errc::bad_file, "name is empty");
  EXPECT_THAT(thrown_by([] { tls::client_context({.trust = ""}); }), expected);
  EXPECT_THAT(thrown_by([] { tls::server_context({.identities = {for_a()}, .trust = ""}); }), expected);
}

class mutual_tls : public ::testing::TestWithParam<int> {
 protected:
  meeting meet(std::optional<tls::identity_source> shown) const {
    const auto at_most = [](SSL_CTX* native) { SSL_CTX_set_max_proto_version(native, GetParam()); };
    return {tls::client_context(
                {.trust = authority().certificate, .identity = std::move(shown), .setup = at_most}),
            tls::server_context(options)};
  }

  void expect_refusal(std::optional<tls::identity_source> shown, tls::errc code,
                      const std::string& words) const {
    const meeting met = meet(std::move(shown));
    EXPECT_THAT(met.server.failure, is_error(code, words));
    EXPECT_THAT(met.client.failure, is_error(tls::errc::refused, "the peer has refused"));
    EXPECT_EQ(met.server.heard + met.client.heard, "");
  }

  issued for_clients = make_authority({.common_name = "clients"});
  tls::server_options options{.identities = {for_a()}, .trust = for_clients.certificate};
};

INSTANTIATE_TEST_SUITE_P(in, mutual_tls, ::testing::Values(TLS1_2_VERSION, TLS1_3_VERSION),
                         [](const auto& each) { return each.param == TLS1_2_VERSION ? "1_2" : "1_3"; });

TEST_P(mutual_tls, tells_the_server_who_the_client_is) {
  const meeting met = meet(source_of(make_leaf(make_intermediate(for_clients), {.common_name = "ada"})));
  ASSERT_TRUE(met.went_well());
  EXPECT_EQ(met.server.settled.value().peer.value().common_name(), "ada");
}

TEST_P(mutual_tls, admits_a_client_without_a_certificate_only_if_told_to) {
  expect_refusal(std::nullopt, tls::errc::untrusted, "the client showed no certificate");
  options.allow_anonymous = true;
  const meeting met = meet(std::nullopt);
  ASSERT_TRUE(met.went_well());
  EXPECT_FALSE(met.server.settled.value().peer);
}

TEST_P(mutual_tls, refuses_a_bad_certificate_even_if_none_is_needed) {
  for (const bool is_optional : {false, true}) {
    options.allow_anonymous = is_optional;
    expect_refusal(for_a(), tls::errc::untrusted, "CN=test authority");
    expect_refusal(source_of(make_leaf(for_clients, {.usage = "serverAuth"})), tls::errc::untrusted,
                   "purpose");
    expect_refusal(source_of(make_leaf(for_clients, {.valid_until = -1min})), tls::errc::out_of_date,
                   "expired");
  }
}

TEST_P(mutual_tls, is_off_without_trust) {
  options.trust.reset();
  const meeting met = meet(for_a());
  ASSERT_TRUE(met.went_well());
  EXPECT_FALSE(met.server.settled.value().peer);
}

TEST(a_tls_session, is_the_same_on_both_sides_and_in_the_attribute) {
  const meeting met(trusting_client(), server_with(for_a()));
  for (const auto& each :
       {met.client.settled, met.server.settled, met.client_end.channel().get(tls::negotiated),
        met.server_end.channel().get(tls::negotiated)}) {
    EXPECT_EQ(each.value().version, tls::version::tls_1_3);
    EXPECT_EQ(each.value().cipher, "TLS_AES_128_GCM_SHA256");
    EXPECT_EQ(each.value().server_name, "a.test");
    EXPECT_EQ(each.value().protocol, "");
    EXPECT_FALSE(each.value().is_resumed);
  }
}

TEST(a_tls_certificate, reports_what_it_holds_also_after_its_connection) {
  constexpr auto beyond_the_clock = std::chrono::days(1000 * 365);
  const tls::identity_source shown = signed_for({.common_name = "Grüße, Inc.",
                                                 .names = {"a.test", "10.0.0.1", "::1"},
                                                 .valid_until = beyond_the_clock});
  const tls::certificate peer =
      meeting(trusting_client(), server_with(shown)).client.settled.value().peer.value();
  EXPECT_EQ(peer.subject(), "CN=Grüße\\, Inc.");
  EXPECT_EQ(peer.common_name(), "Grüße, Inc.");
  EXPECT_EQ(peer.issuer(), "CN=test authority");
  EXPECT_THAT(peer.names(), ElementsAre("a.test", "10.0.0.1", "::1"));
  EXPECT_EQ(peer.to_pem(), shown.certificate);
  EXPECT_LE(peer.not_before(), std::chrono::system_clock::now() - 1h);
  EXPECT_EQ(std::chrono::floor<std::chrono::hours>(peer.not_after() - peer.not_before()),
            beyond_the_clock + 1h);

  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  X509_digest(peer.native(), EVP_sha256(), digest.data(), nullptr);
  std::ostringstream hex;
  for (const int each : digest) hex << std::hex << std::setw(2) << std::setfill('0') << each;
  EXPECT_EQ(peer.fingerprint(), hex.str());
}

}  // namespace
}  // namespace sluice::test::contexts::verification_test
