// How a certificate, a protocol and a version are chosen, and what is left to the user's own set-up.

#include <openssl/ssl.h>

#include <sluice/handler/packet_capture.hpp>

#include "meeting.hpp"
#include "support/eventually.hpp"
#include "support/probes.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::contexts::negotiation_test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

using found_identity = std::optional<tls::identity>;

tls::client_context client_set_up_by(const tls::native_setup& setup) {
  return tls::client_context({.trust = authority().certificate, .setup = setup});
}

std::string shown_for(const tls::server_context& server, const std::string& name) {
  return meeting(tls::client_context({.insecure_accept_any_server = true}), server, name).shown();
}

/// A client that sends any text as the name, as ours does not.
meeting meet_asking_for(const tls::server_context& server, const std::string& name) {
  static std::string asked;
  asked = name;
  const auto ask = [](SSL_CTX* native) {
    SSL_CTX_set_info_callback(native, [](const SSL* connection, int where, int /*value*/) {
      if (where == SSL_CB_HANDSHAKE_START)
        SSL_set_tlsext_host_name(const_cast<SSL*>(connection), asked.c_str());
    });
  };
  return {tls::client_context({.insecure_accept_any_server = true, .setup = ask}), server};
}

TEST(sni, chooses_the_very_name_then_a_wildcard_then_the_first) {
  const tls::server_context server(
      {.identities = {for_a("first"), signed_for({.common_name = "wildcard", .names = {"*.b.test"}}),
                      signed_for({.common_name = "exact", .names = {"c.test", "WWW.b.test"}}),
                      signed_for({.common_name = "later", .names = {"c.test"}}),
                      signed_for({.common_name = "common.test"})}});
  EXPECT_EQ(shown_for(server, "www.b.test"), "exact");
  EXPECT_EQ(shown_for(server, "c.test"), "exact");
  EXPECT_EQ(shown_for(server, "mail.b.test"), "wildcard");
  EXPECT_EQ(shown_for(server, "common.test"), "common.test");
  for (const char* name : {"a.test", "b.test", "x.y.b.test", "test", "10.0.0.1"})
    EXPECT_EQ(shown_for(server, name), "first") << name;
  EXPECT_EQ(meet_asking_for(server, "Mail.B.test.").shown(), "wildcard");
}

TEST(sni, gives_each_client_a_kind_of_key_that_it_knows) {
  const tls::server_context server(
      {.identities = {
           signed_for({.common_name = "ec", .names = {"a.test", "10.0.0.1"}, .key = key_kind::ec}),
           signed_for({.common_name = "rsa", .names = {"10.0.0.1", "a.test"}, .key = key_kind::rsa})}});
  for (const int version : {TLS1_2_VERSION, TLS1_3_VERSION}) {
    for (const std::string kind : {"ec", "rsa"}) {
      const tls::client_context client = client_set_up_by([&](SSL_CTX* native) {
        SSL_CTX_set_max_proto_version(native, version);
        SSL_CTX_set1_sigalgs_list(native, kind == "ec" ? "ECDSA+SHA256:ed25519" : "RSA-PSS+SHA256:ed25519");
      });
      EXPECT_EQ(meeting(client, server, "a.test").shown(), kind);
      EXPECT_EQ(meeting(client, server, "10.0.0.1").shown(), kind);
    }
  }
}

class a_certificate_look_up : public ::testing::Test {
 protected:
  tls::server_context server_of(std::vector<tls::identity_source> identities) {
    return tls::server_context(
        {.identities = std::move(identities), .find_identity = [this](const std::string& name) {
           asked.push_back(name);
           return answer.get_future();
         }});
  }

  meeting meet() { return {trusting_client(), server_of({}), "B.test"}; }

  tls::identity found{signed_for({.common_name = "found", .names = {"b.test"}})};
  promise<found_identity> answer{nullptr};
  journal asked;
};

TEST_F(a_certificate_look_up, may_finish_on_another_thread) {
  meeting met = meet();
  EXPECT_FALSE(met.server.settled);
  const std::jthread other([&] { answer.set_value(found); });
  ASSERT_TRUE(eventually([&] {
    met.go_on();
    return met.server.settled.has_value();
  }));
  EXPECT_EQ(met.shown(), "found");
  EXPECT_THAT(asked, ElementsAre("b.test"));
}

TEST_F(a_certificate_look_up, happens_once_though_the_client_must_repeat_its_hello) {
  const tls::server_context server(
      {.find_identity =
           [&](const std::string& name) {
             asked.push_back(name);
             return answer.get_future();
           },
       .setup = [](SSL_CTX* native) { SSL_CTX_set1_groups_list(native, "P-256"); }});
  meeting met(client_set_up_by([](SSL_CTX* native) { SSL_CTX_set1_groups_list(native, "X25519:P-256"); }),
              server, "b.test");
  answer.set_value(found);
  met.go_on();
  EXPECT_EQ(met.shown(), "found");
  EXPECT_THAT(asked, ElementsAre("b.test"));
}

TEST_F(a_certificate_look_up, is_only_for_proper_names_that_are_not_known) {
  answer.set_value(found);
  const tls::server_context server = server_of({for_a()});
  for (const char* name : {"a.test", "../etc/key", "a..test", ".test", "b.test..", "a b", "*.test", "\xFF"})
    EXPECT_EQ(meet_asking_for(server, name).shown(), "a") << name;
  EXPECT_EQ(shown_for(server, "10.0.0.1"), "a");
  EXPECT_THAT(asked, IsEmpty());
  EXPECT_EQ(shown_for(server, "b.test"), "found");
}

TEST_F(a_certificate_look_up, that_finds_none_leaves_the_default_if_there_is_one) {
  answer.set_value(std::nullopt);
  EXPECT_EQ(shown_for(server_of({for_a()}), "b.test"), "a");
  EXPECT_THAT(meet().server.failure, is_error(tls::errc::wrong_name, "there is no certificate for b.test"));
  EXPECT_THAT(meeting(trusting_client(), server_of({}), "10.0.0.1").server.failure,
              is_error(tls::errc::wrong_name, "the client named no server"));
}

TEST_F(a_certificate_look_up, that_fails_ends_the_handshake_with_its_error) {
  meeting met = meet();
  answer.set_error(error(std::errc::io_error, "ask the vault"));
  met.go_on();
  EXPECT_THAT(met.server.failure, is_error(std::errc::io_error, "ask the vault"));
  EXPECT_THAT(met.client.failure, is_error(tls::errc::refused, ""));
}

TEST_F(a_certificate_look_up, that_throws_does_the_same) {
  const tls::server_context server(
      {.find_identity = [](const std::string& /*name*/) -> future<found_identity> {
        throw std::runtime_error("no vault");
      }});
  EXPECT_THAT(meeting(trusting_client(), server).server.failure, is_error(errc::exception, "no vault"));
}

TEST_F(a_certificate_look_up, that_never_finishes_is_abandoned_when_the_handshake_times_out) {
  answer.mark_as_operation();
  meeting met = meet();
  met.server_end.advance(9s);
  EXPECT_FALSE(met.server.failure);
  met.server_end.advance(2s);
  EXPECT_THAT(met.server.failure, is_error(std::errc::timed_out, "TLS handshake"));
  met.server_end.receive_reset();
  EXPECT_TRUE(answer.is_done());
}

TEST_F(a_certificate_look_up, may_outlast_its_channel_and_serve_another) {
  meeting aborted = meet();
  meeting closed = meet();
  meeting reset = meet();
  meeting patient = meet();
  aborted.server_end.channel().abort();
  closed.server_end.channel().close();
  reset.server_end.receive_reset();
  answer.set_value(found);
  for (meeting* each : {&aborted, &closed, &reset}) {
    each->go_on();
    EXPECT_FALSE(each->server.settled);
  }
  patient.go_on();
  EXPECT_EQ(patient.shown(), "found");
}

class alpn : public ::testing::Test {
 protected:
  /// The server has pipelines for these protocols.
  meeting meet(std::vector<std::string> offered,
               const std::vector<std::string>& built = {"h2", "http/1.1", ""}) {
    std::map<std::string, pipeline_builder, std::less<>> builders;
    for (const std::string& name : built)
      builders[name] = [this, name](pipeline& p) { p.add("for " + name, probe(calls)); };
    const tls::client_context client({.trust = authority().certificate, .protocols = std::move(offered)});
    return {[&](pipeline& p) { p.add(tls::codec(client, "a.test")); },
            [&](pipeline& p) { p.add(tls::codec(server)).add(tls::by_protocol(builders)); }};
  }

  tls::server_context server{{.identities = {for_a()}, .protocols = {"h2", "http/1.1"}}};
  journal calls;
};

TEST_F(alpn, takes_the_servers_favourite_among_those_offered) {
  const meeting met = meet({"h3", "http/1.1", "h2"});
  EXPECT_EQ(met.client.settled.value().protocol, "h2");
  EXPECT_EQ(met.server.settled.value().protocol, "h2");
  EXPECT_EQ(meet({"h", "http/1.1"}).client.settled.value().protocol, "http/1.1");
}

TEST_F(alpn, refuses_a_client_that_offers_only_others) {
  const meeting met = meet({"h3"});
  EXPECT_THAT(met.server.failure, is_error(tls::errc::protocol, "none of our protocols"));
  EXPECT_THAT(met.client.failure, is_error(tls::errc::refused, "no application protocol"));
}

TEST_F(alpn, is_left_out_if_either_side_has_no_protocols) {
  EXPECT_EQ(meet({}).client.settled.value().protocol, "");
  server = server_with(for_a());
  EXPECT_EQ(meet({"h2"}).client.settled.value().protocol, "");
}

TEST_F(alpn, takes_only_names_that_fit_the_wire) {
  for (const std::string& name : {std::string(), std::string(256, 'x')})
    EXPECT_THAT(thrown_by([&] { meet({name}); }), is_error(std::errc::invalid_argument, "1 to 255 bytes"));
}

TEST_F(alpn, builds_the_one_pipeline_that_was_chosen) {
  for (const std::string chosen : {"h2", "http/1.1", ""}) {
    calls.clear();
    const meeting met = meet(chosen.empty() ? journal() : journal{chosen});
    EXPECT_THAT(only(calls, "active"), ElementsAre("for " + chosen + " active"));
    EXPECT_EQ(met.server_end.pipeline().find<tls::by_protocol>(), nullptr);
  }
}

TEST_F(alpn, fails_the_channel_without_a_pipeline_for_the_choice) {
  EXPECT_THAT(meet({"h2"}, {"http/1.1"}).server.failure,
              is_error(tls::errc::protocol, "there is none for h2"));
  EXPECT_THAT(meet({}, {"h2"}).server.failure, is_error(tls::errc::protocol, "the peer named no protocol"));
}

TEST_F(alpn, gives_the_chosen_handlers_the_session_and_all_input) {
  struct greeted : reader<bytes>, observer<tls::session> {
    explicit greeted(journal& notes) : seen(&notes) {}
    void on_event(context& /*ctx*/, const tls::session& settled) override {
      seen->push_back(settled.protocol);
    }
    void on_active(context& /*ctx*/) override { seen->emplace_back("active"); }
    void on_read(context& /*ctx*/, bytes input) override { seen->push_back(input.to_string()); }
    journal* seen;
  };
  const tls::client_context client({.trust = authority().certificate, .protocols = {"h2"}});
  testing::embedded_channel caller([&](pipeline& p) { p.add(tls::codec(client, "a.test")); });
  testing::embedded_channel called([&](pipeline& p) {
    p.add(tls::codec(server)).add(tls::by_protocol({{"h2", [&](pipeline& rest) {
                                                       rest.add(greeted(calls));
                                                     }}}));
  });
  caller.channel().write("with the handshake's end");
  called.receive(caller.sent());
  caller.receive(called.sent());
  called.receive(caller.sent());
  EXPECT_THAT(calls, ElementsAre("h2", "active", "with the handshake's end"));
}

TEST_F(alpn, builds_the_nameless_pipeline_for_plain_text) {
  testing::embedded_channel called([&](pipeline& p) {
    p.add(tls::codec::or_plain(server));
    p.add(tls::by_protocol({{"h2", no_handlers}, {"", [&](pipeline& rest) { rest.add(collector(calls)); }}}));
  });
  called.receive("GET /");
  EXPECT_THAT(calls, ElementsAre("GET /"));
}

void only_tls_1_2(SSL_CTX* native) { SSL_CTX_set_max_proto_version(native, TLS1_2_VERSION); }

/// The level is 0, so that it is not OpenSSL's idea of security that refuses an old peer.
void allow_weakness(SSL_CTX* native) {
  SSL_CTX_set_security_level(native, 0);
  SSL_CTX_set_cipher_list(native, "ALL");
}

void only_tls_1_1(SSL_CTX* native) {
  allow_weakness(native);
  SSL_CTX_set_min_proto_version(native, TLS1_1_VERSION);
  SSL_CTX_set_max_proto_version(native, TLS1_1_VERSION);
}

TEST(tls_versions, before_1_2_are_refused_by_both_sides) {
  const tls::identity_source own = signed_for({.names = {"a.test"}, .key = key_kind::ec});
  const tls::server_context old_server({.identities = {own}, .setup = only_tls_1_1});
  const tls::server_context server({.identities = {own}, .setup = allow_weakness});
  EXPECT_THAT(meeting(client_set_up_by(only_tls_1_1), server).server.failure,
              is_error(tls::errc::protocol, "too old"));
  EXPECT_THAT(meeting(client_set_up_by(allow_weakness), old_server).client.failure,
              is_error(tls::errc::refused, "protocol version"));
}

TEST(tls_versions, include_1_2_unless_that_is_turned_off) {
  const tls::client_context client = client_set_up_by(only_tls_1_2);
  const tls::session settled = meeting(client, server_with(for_a())).server.settled.value();
  EXPECT_EQ(settled.version, tls::version::tls_1_2);
  EXPECT_EQ(settled.cipher, "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256");

  const tls::server_context strict({.identities = {for_a()}, .oldest_version = tls::version::tls_1_3});
  EXPECT_THAT(meeting(client, strict).server.failure, is_error(tls::errc::protocol, "too old"));
  const tls::client_context picky(
      {.trust = authority().certificate, .oldest_version = tls::version::tls_1_3});
  EXPECT_THAT(
      meeting(picky, tls::server_context({.identities = {for_a()}, .setup = only_tls_1_2})).client.failure,
      is_error(tls::errc::refused, "protocol version"));
}

TEST(tls_versions, never_use_a_cipher_without_authentication_of_its_own) {
  const tls::client_context client = client_set_up_by([](SSL_CTX* native) {
    only_tls_1_2(native);
    SSL_CTX_set_cipher_list(native, "ALL:!AESGCM:!CHACHA20");
  });
  EXPECT_THAT(meeting(client, server_with(for_a())).server.failure,
              is_error(tls::errc::protocol, "no shared cipher"));
}

TEST(a_native_setup, may_bring_the_default_certificate) {
  const tls::identity_source own = signed_for({.common_name = "native", .key = key_kind::ec});
  const scratch_folder files;
  const auto use_own = [&](SSL_CTX* native) {
    SSL_CTX_use_certificate_chain_file(native, files.write("chain", own.certificate).c_str());
    SSL_CTX_use_PrivateKey_file(native, files.write("key", own.key).c_str(), SSL_FILETYPE_PEM);
  };
  EXPECT_EQ(shown_for(tls::server_context({.setup = use_own}), "a.test"), "native");
  EXPECT_EQ(shown_for(tls::server_context({.identities = {for_a()}, .setup = use_own}), "a.test"), "a");
  EXPECT_THAT(thrown_by([] { return tls::server_context(tls::server_options{}); }),
              is_error(tls::errc::bad_file, "a server needs a certificate"));
}

TEST(a_native_setup, may_check_certificates_further) {
  const tls::client_context client = client_set_up_by([](SSL_CTX* native) {
    SSL_CTX_set_verify(native, SSL_VERIFY_PEER, [](int is_good, X509_STORE_CTX* chain) {
      return tls::certificate(*X509_STORE_CTX_get0_cert(chain)).common_name() == "revoked" ? 0 : is_good;
    });
  });
  EXPECT_THAT(meeting(client, server_with(for_a("revoked"))).client.failure,
              is_error(tls::errc::untrusted, ""));
  EXPECT_TRUE(meeting(client, server_with(for_a())).went_well());
}

TEST(a_key_log, is_not_written_for_the_environments_sake) {
  const scratch_folder files;
  const variable asking("SSLKEYLOGFILE", files / "keys");
  EXPECT_TRUE(meeting(trusting_client(), server_with(for_a())).went_well());
  EXPECT_TRUE(std::filesystem::is_empty(files.path()));
}

TEST(a_key_log, that_cannot_be_opened_is_an_error) {
  const scratch_folder files;
  EXPECT_THAT(
      thrown_by([&] { tls::server_context({.identities = {for_a()}, .key_log = files / "no/keys"}); }),
      is_error(std::errc::no_such_file_or_directory, "open the key log"));
}

TEST(a_key_log, is_private_and_lets_tshark_read_what_either_side_logged) {
  const scratch_folder files;
  {
    const packet_capture capture(files / "pcap");
    const auto record = [&](const tls::client_context& client, const tls::server_context& server) {
      const meeting met([&](pipeline& p) { p.add(tls::codec(client, "a.test")); },
                        [&](pipeline& p) { p.add(capture.server_side()).add(tls::codec(server)); });
    };
    record(client_set_up_by(only_tls_1_2),
           tls::server_context({.identities = {for_a()}, .key_log = files / "keys"}));
    record(tls::client_context({.trust = authority().certificate, .key_log = files / "keys"}),
           server_with(for_a()));
    record(trusting_client(), server_with(for_a()));
  }
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(files / "keys").permissions(), perms::owner_read | perms::owner_write);
  const std::string command =
      "cd '" + files.path() +
      "' && tshark -nqr pcap -o tls.keylog_file:keys -d tcp.port==1-65535,tls"
      " -z follow,tls,ascii,0 -z follow,tls,ascii,1 -z follow,tls,ascii,2 >read 2>log";
  ASSERT_EQ(std::system(command.c_str()), 0);  // NOLINT(concurrency-mt-unsafe)
  std::ifstream read(files / "read");
  // Both greetings of each of the two connections that were logged.
  EXPECT_EQ(std::count(std::istream_iterator<std::string>(read), {}, "hello"), 4);
}

}  // namespace
}  // namespace sluice::test::contexts::negotiation_test
