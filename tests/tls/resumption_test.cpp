// Resuming sessions and reloading files, which must not undo each other.

#include <openssl/ssl.h>

#include <sluice/bootstrap/client_bootstrap.hpp>

#include "meeting.hpp"
#include "support/test_server.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::contexts::resumption_test {
namespace {

using namespace std::chrono_literals;

bool resumes(const tls::client_context& client, const tls::server_context& server,
             const std::string& name = "a.test") {
  const meeting met(client, server, name);
  EXPECT_TRUE(met.went_well());
  EXPECT_EQ(met.client.settled.value().is_resumed, met.server.settled.value().is_resumed);
  return met.server.settled.value().is_resumed;
}

class tls_sessions : public ::testing::TestWithParam<int> {
 protected:
  static tls::client_context client_of(tls::client_options options = {}) {
    if (!options.trust) options.trust = authority().certificate;
    options.setup = [more = options.setup](SSL_CTX* native) {
      SSL_CTX_set_max_proto_version(native, GetParam());
      if (more) more(native);
    };
    return tls::client_context(options);
  }

  /// A client that offers the session of `earlier`, whatever it is for.
  static tls::client_context client_reusing(const meeting& earlier) {
    static std::unique_ptr<SSL_SESSION, decltype(&SSL_SESSION_free)> offered(nullptr, SSL_SESSION_free);
    offered.reset(
        SSL_SESSION_dup(SSL_get_session(earlier.client_end.pipeline().find<tls::codec>()->native())));
    return client_of({.setup = [](SSL_CTX* native) {
      SSL_CTX_set_info_callback(native, [](const SSL* connection, int where, int /*value*/) {
        if (where == SSL_CB_HANDSHAKE_START) SSL_set_session(const_cast<SSL*>(connection), offered.get());
      });
    }});
  }

  tls::identity_source own =
      signed_for({.common_name = "own", .names = {"a.test", "b.test", "c.test", "10.0.0.1"}});
  tls::server_context server = server_with(own);
  tls::client_context client = client_of();
  scratch_folder files;
};

INSTANTIATE_TEST_SUITE_P(in, tls_sessions, ::testing::Values(TLS1_2_VERSION, TLS1_3_VERSION),
                         [](const auto& each) { return each.param == TLS1_2_VERSION ? "1_2" : "1_3"; });

TEST_P(tls_sessions, are_resumed_again_and_again) {
  for (const char* name : {"a.test", "10.0.0.1"}) {
    EXPECT_FALSE(resumes(client, server, name));
    for (int round = 0; round < 6; ++round) EXPECT_TRUE(resumes(client, server, name));
  }
}

TEST_P(tls_sessions, report_the_same_when_resumed) {
  server = tls::server_context({.identities = {own}, .trust = authority().certificate, .protocols = {"h2"}});
  client = client_of({.identity = for_a("ada"), .protocols = {"h2"}});
  EXPECT_FALSE(resumes(client, server));
  const meeting met(client, server);
  for (const account& each : {met.client, met.server}) {
    EXPECT_TRUE(each.settled.value().is_resumed);
    EXPECT_EQ(each.settled.value().server_name, "a.test");
    EXPECT_EQ(each.settled.value().protocol, "h2");
  }
  EXPECT_EQ(met.shown(), "own");
  EXPECT_EQ(met.server.settled.value().peer.value().common_name(), "ada");
}

TEST_P(tls_sessions, are_not_resumed_if_either_side_says_so) {
  const tls::server_context forgetful({.identities = {own}, .resume_sessions = false});
  const tls::client_context without_cache = client_of({.max_cached_sessions = 0});
  for (int round = 0; round < 2; ++round) {
    EXPECT_FALSE(resumes(client, forgetful));
    EXPECT_FALSE(resumes(without_cache, server));
  }
}

TEST_P(tls_sessions, start_afresh_with_a_server_that_has_restarted) {
  EXPECT_FALSE(resumes(client, server));
  server = server_with(own);
  EXPECT_FALSE(resumes(client, server));
  EXPECT_TRUE(resumes(client, server));
}

TEST_P(tls_sessions, are_kept_for_the_servers_that_were_used_last) {
  client = client_of({.max_cached_sessions = 2});
  for (const char* name : {"a.test", "b.test", "c.test"}) EXPECT_FALSE(resumes(client, server, name));
  EXPECT_TRUE(resumes(client, server, "b.test"));
  EXPECT_FALSE(resumes(client, server, "a.test"));
  EXPECT_TRUE(resumes(client, server, "b.test"));
}

TEST_P(tls_sessions, are_not_resumed_by_a_server_under_another_name) {
  const meeting first(client, server, "a.test");
  EXPECT_TRUE(resumes(client_reusing(first), server, "a.test"));
  EXPECT_FALSE(resumes(client_reusing(first), server, "10.0.0.1"));
  const meeting other(client_reusing(first), server, "b.test");
  EXPECT_FALSE(other.server.settled.value().is_resumed);
  EXPECT_EQ(other.server.settled.value().server_name, "b.test");
}

TEST_P(tls_sessions, outlast_a_reload_but_not_a_change_of_the_servers_trust) {
  server = tls::server_context({.identities = {own}, .trust = files.write("trust", authority().certificate)});
  client = client_of({.identity = for_a()});
  EXPECT_FALSE(resumes(client, server));
  server.reload({for_a("renewed")});
  EXPECT_TRUE(resumes(client, server));
  files.write("trust", make_authority().certificate);
  server.reload();
  EXPECT_THAT(meeting(client, server).server.failure, is_error(tls::errc::untrusted, ""));
}

TEST_P(tls_sessions, do_not_outlast_a_change_of_the_clients_trust) {
  client = client_of({.trust = files.write("trust", authority().certificate)});
  EXPECT_FALSE(resumes(client, server));
  files.write("trust", make_authority().certificate);
  client.reload();
  EXPECT_THAT(meeting(client, server).client.failure, is_error(tls::errc::untrusted, ""));
}

TEST_P(tls_sessions, do_not_outlast_the_certificate_of_either_side) {
  const tls::identity_source brief = signed_for({.names = {"a.test"}, .valid_until = 1s});
  // OpenSSL checks chains as at this time, so a slow machine is never too late for the first handshakes.
  static std::time_t checked_at = 0;
  checked_at = std::time(nullptr) - 1800;
  const auto at_that_time = [](SSL_CTX* native) {
    X509_VERIFY_PARAM_set_time(SSL_CTX_get0_param(native), checked_at);
  };
  const tls::server_context asking(
      {.identities = {own}, .trust = authority().certificate, .setup = at_that_time});
  const tls::client_context showing = client_of({.identity = brief});
  client = client_of({.setup = at_that_time});
  server = server_with(brief);
  EXPECT_FALSE(resumes(showing, asking));
  EXPECT_FALSE(resumes(client, server));
  const auto end = tls::identity(brief).leaf().not_after();
  ASSERT_TRUE(eventually([&] { return std::time(nullptr) >= std::chrono::system_clock::to_time_t(end); }));
  EXPECT_FALSE(resumes(showing, asking));
  EXPECT_FALSE(resumes(client, server));
}

TEST_P(tls_sessions, have_keys_that_change_each_lifetime_and_are_gone_after_two) {
  server = tls::server_context({.identities = {own}, .ticket_lifetime = 10min});
  meeting first(client, server, "a.test");
  const SSL* const native = first.client_end.pipeline().find<tls::codec>()->native();
  EXPECT_EQ(SSL_SESSION_get_ticket_lifetime_hint(SSL_get_session(native)), 600U);
  // OpenSSL ends a ticket by the wall clock, which this does not move. So only its key can end it here.
  first.server_end.advance(11min);
  EXPECT_FALSE(resumes(client, server, "b.test"));
  EXPECT_TRUE(resumes(client_reusing(first), server, "a.test"));
  first.server_end.advance(10min);
  EXPECT_FALSE(resumes(client_reusing(first), server, "a.test"));
  EXPECT_TRUE(resumes(client, server, "b.test"));
}

TEST_P(tls_sessions, take_any_positive_lifetime) {
  server = tls::server_context({.identities = {own}, .ticket_lifetime = duration::max()});
  EXPECT_FALSE(resumes(client, server));
  EXPECT_TRUE(resumes(client, server));
  EXPECT_THAT(thrown_by([&] { tls::server_context({.identities = {own}, .ticket_lifetime = 0s}); }),
              is_error(std::errc::invalid_argument, "ticket_lifetime"));
}

class a_reload : public ::testing::Test {
 protected:
  tls::identity_source install(const tls::identity_source& text) const {
    return {files.write("chain.pem", text.certificate), files.write("key.pem", text.key)};
  }

  std::string shown() const { return meeting(trusting_client(), server).shown(); }

  scratch_folder files;
  tls::server_context server = server_with(install(for_a("old")));
};

TEST_F(a_reload, changes_the_certificate_of_new_connections_only) {
  meeting earlier(trusting_client(), server);
  install(for_a("new"));
  EXPECT_EQ(shown(), "old");
  server.reload();
  EXPECT_EQ(shown(), "new");
  earlier.server_end.channel().write(" again");
  earlier.go_on();
  EXPECT_EQ(earlier.client.heard, "hello again");
}

TEST_F(a_reload, of_a_bad_file_leaves_the_current_certificate) {
  const tls::identity_source next = for_a("new");
  const auto expect_refusal = [&](const tls::identity_source& text, tls::errc code,
                                  const std::string& words) {
    install(text);
    EXPECT_THAT(thrown_by([&] { server.reload(); }), is_error(code, words));
    EXPECT_EQ(shown(), "old");
  };
  expect_refusal({next.certificate.substr(0, 100), next.key}, tls::errc::bad_file, "chain.pem': block 1");
  expect_refusal({next.certificate, for_a().key}, tls::errc::bad_file, "key.pem': the key does not match");
  expect_refusal(signed_for({.valid_until = -1min}), tls::errc::out_of_date,
                 "chain.pem': the certificate of CN=test expired");
  install(next);
  server.reload();
  EXPECT_EQ(shown(), "new");
}

TEST_F(a_reload, with_other_identities_is_all_or_nothing) {
  EXPECT_THROW(server.reload({for_a("new"), {files / "none"}}), error);
  EXPECT_THROW(server.reload({}), error);
  server.reload();
  EXPECT_EQ(shown(), "old");
  server.reload({for_a("new")});
  server.reload();
  EXPECT_EQ(shown(), "new");
}

TEST_F(a_reload, is_not_held_up_by_another_certificate_that_has_expired_meanwhile) {
  server = tls::server_context({.identities = {install(for_a("old")), signed_for({.valid_until = -1min})}});
  install(for_a("new"));
  server.reload();
  EXPECT_EQ(shown(), "new");
}

TEST_F(a_reload, changes_a_clients_certificate_too) {
  const tls::server_context asking({.identities = {for_a()}, .trust = authority().certificate});
  const tls::client_context client({.trust = authority().certificate, .identity = install(for_a("old"))});
  const auto seen = [&] { return meeting(client, asking).server.settled.value().peer.value().common_name(); };
  install({"broken"});
  EXPECT_THROW(client.reload(), error);
  EXPECT_EQ(seen(), "old");
  install(for_a("new"));
  client.reload();
  EXPECT_EQ(seen(), "new");
}

TEST_F(a_reload, fails_none_of_the_handshakes_on_other_threads) {
  const tls::client_context client = trusting_client();
  test_server serving({.threads = 3}, [&](pipeline& p) { p.add(tls::codec(server)); });
  const auto bootstrap =
      client_bootstrap(serving.loops()).pipeline([&](pipeline& p) { p.add(tls::codec(client, "a.test")); });
  for (int round = 0; round < 6; ++round) {
    std::vector<future<channel>> connecting;
    while (connecting.size() < 6) connecting.push_back(bootstrap.connect(serving.local_address()));
    server.reload({for_a()});
    if (round % 2 == 0) client.reload();
    for (const future<channel>& each : connecting) value_of(each).close();
  }
}

}  // namespace
}  // namespace sluice::test::contexts::resumption_test
