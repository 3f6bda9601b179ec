// With the real HAProxy on either side, on loopback.

#include <fcntl.h>
#include <gmock/gmock.h>

#include <fstream>

#include <sluice/bootstrap/client_bootstrap.hpp>
#include <sluice/proxy_protocol.hpp>
#include <sluice/tls.hpp>

#include "faults/child_process.hpp"
#include "support/reserved_port.hpp"
#include "support/scratch_folder.hpp"
#include "support/test_pki.hpp"
#include "support/test_server.hpp"

namespace sluice::test::haproxy_test {
namespace {

using proxy_protocol::header;
using proxy_protocol::version;
using ::testing::EndsWith;

address at(std::string_view text) { return address::parse(text).value(); }

/// What a server knows when its last handler becomes active.
struct arrival {
  address remote;
  address local;
  header given;
};

struct doorman final : handler {
  explicit doorman(mailbox<arrival>& into) : arrivals(&into) {}

  void on_active(context& ctx) override {
    const channel accepted = ctx.channel();
    arrivals->put({accepted.remote_address(), accepted.local_address(),
                   accepted.get(proxy_protocol::received).value()});
  }

  mailbox<arrival>* arrivals;
};

class proxy_protocol_with_haproxy : public ::testing::Test {
 protected:
  proxy_protocol_with_haproxy() {
    std::ofstream(folder_ / "identity") << site.certificate << site.key;
    std::ofstream(folder_ / "authority") << authority.certificate;
  }
  ~proxy_protocol_with_haproxy() override {
    haproxy_.reset();  // First, or it reports that our server is down.
    loops_.reset();
  }

  /// `binding` ends HAProxy's line for `front`, and `rest` follows that.
  void start_haproxy(const std::string& binding, const std::string& rest) {
    // Ours closes on return, so connections are refused if HAProxy has not started.
    const descriptor listener = front.take_listener();
    std::ofstream(folder_ / "settings")
        << "global\n nbthread 1\n maxconn 16\n"
        << "defaults\n timeout connect 30s\n timeout client 30s\n timeout server 30s\n"
        << "listen test\n bind fd@" << listener.get() << ' ' << binding << "\n " << rest << '\n';
    haproxy_.emplace([&] {
      if (chdir(folder_.path().c_str()) != 0 || fcntl(listener.get(), F_SETFD, 0) != 0) return;
      execl("/usr/sbin/haproxy", "haproxy", "-db", "-f", "settings", nullptr);
    });
    loops_.emplace(1);
  }

  /// Our server echoes behind a receiver and what `middle` adds. `sending` ends HAProxy's line for it.
  void serve_behind_haproxy(const std::string& binding, const std::string& sending,
                            const pipeline_builder& middle = {}) {
    descriptor listener = back_.take_listener();
    start_haproxy(binding, "server ours " + back_.where.to_string() + ' ' + sending);
    const auto build = [this, middle](pipeline& p) {
      p.add(proxy_protocol::receiver({.trusted = subnet_filter::only({"127.0.0.1"})}));
      if (middle) middle(p);
      echo_bytes(p.add(doorman(arrivals)));
    };
    value_of(server_bootstrap(*loops_).pipeline(build).adopt(std::move(listener)));
  }

  /// Writes to HAProxy through the handlers of `build`. What comes back goes to `replies`.
  channel send(const std::string& text, const pipeline_builder& build = {},
               std::string_view from = "127.0.0.7:0") {
    const auto whole = [this, text, build](pipeline& p) {
      if (build) build(p);
      p.add([this](context& /*ctx*/, bytes reply) { replies.put(reply.to_string()); }).channel().write(text);
    };
    return value_of(client_bootstrap(*loops_).local_address(at(from)).pipeline(whole).connect(front.where));
  }

  /// Expects the echo, and that the server knew the client.
  header header_for(const pipeline_builder& client_handlers = {}) {
    const channel client = send("x", client_handlers);
    EXPECT_EQ(replies.take(), "x");
    const arrival known = arrivals.take();
    EXPECT_EQ(known.remote, client.local_address());
    EXPECT_EQ(known.local, front.where);
    client.abort();
    return known.given;
  }

  /// All that HAProxy says to a request behind these handlers.
  std::string answer_to(const pipeline_builder& build) {
    (void)outcome_of(send("GET / HTTP/1.0\r\n\r\n", build).closed());
    std::string answer;
    while (!replies.empty()) answer += replies.take();
    return answer;
  }

  tls::codec tls_client(std::optional<tls::identity_source> identity = {}) const {
    return tls::codec(
        tls::client_context(
            {.trust = authority.certificate, .identity = std::move(identity), .protocols = {"h2"}}),
        "localhost");
  }

  const issued authority = make_authority({.common_name = "test authority", .key = key_kind::ec});
  const issued site = make_leaf(authority, {.names = {"localhost"}, .key = key_kind::ec});
  reserved_port front;
  mailbox<arrival> arrivals;
  mailbox<std::string> replies;

 private:
  reserved_port back_;
  scratch_folder folder_;
  std::optional<child_process> haproxy_;
  std::optional<loop_group> loops_;
};

TEST_F(proxy_protocol_with_haproxy, we_read_its_version_1) {
  serve_behind_haproxy("", "send-proxy");
  EXPECT_EQ(header_for().version, version::v1);
}

TEST_F(proxy_protocol_with_haproxy, we_read_its_version_2_with_every_field) {
  serve_behind_haproxy(
      "ssl crt identity ca-file authority verify optional alpn h2",
      "send-proxy-v2 proxy-v2-options ssl,cert-cn,ssl-cipher,cert-sig,cert-key,authority,crc32c,"
      "unique-id\n unique-id-format id-%ci");
  const issued user = make_leaf(authority, {.common_name = "a user", .key = key_kind::ec});
  const header given = header_for([&](pipeline& p) {
    p.add(tls_client(tls::identity_source{.certificate = user.certificate, .key = user.key}));
  });
  EXPECT_TRUE(given.has_checksum);
  EXPECT_EQ(given.alpn, "h2");
  EXPECT_EQ(given.authority, "localhost");
  EXPECT_EQ(given.unique_id, "id-127.0.0.7");
  const proxy_protocol::tls_details details = given.tls.value();
  EXPECT_TRUE(details.has_verified_certificate());
  EXPECT_EQ(details.version, "TLSv1.3");
  EXPECT_EQ(details.common_name, "a user");
  EXPECT_THAT(details.cipher, ::testing::StartsWith("TLS_"));
  EXPECT_THAT(details.signature_algorithm, ::testing::HasSubstr("SHA"));
  EXPECT_EQ(details.key_algorithm, "EC256");

  const auto anonymous = header_for([&](pipeline& p) { p.add(tls_client()); }).tls.value();
  EXPECT_EQ(anonymous.verify_result, 0U);
  EXPECT_FALSE(anonymous.has_verified_certificate());
}

TEST_F(proxy_protocol_with_haproxy, our_tls_begins_behind_its_header) {
  const tls::server_context secure(site.certificate, site.key);
  serve_behind_haproxy("", "send-proxy-v2", [secure](pipeline& p) { p.add(tls::codec(secure)); });
  EXPECT_EQ(header_for([&](pipeline& p) { p.add(tls_client()); }).version, version::v2);
}

TEST_F(proxy_protocol_with_haproxy, a_subnet_filter_tells_its_clients_apart) {
  serve_behind_haproxy("", "send-proxy-v2",
                       [](pipeline& p) { p.add(subnet_filter::all_but({"127.0.0.8"})); });
  (void)outcome_of(send("denied", {}, "127.0.0.8:0").closed());
  EXPECT_TRUE(header_for().has_addresses());
  EXPECT_TRUE(arrivals.empty());
}

TEST_F(proxy_protocol_with_haproxy, its_health_checks_are_local) {
  serve_behind_haproxy("",
                       "send-proxy-v2 check inter 100ms\n timeout check 30s\n"
                       " option tcp-check\n tcp-check send ping\n tcp-check expect string ping");
  const arrival check = arrivals.take();
  EXPECT_TRUE(check.given.is_local);
  EXPECT_EQ(check.remote.host(), "127.0.0.1");
}

const std::string tell_all =
    "mode http\n http-request return status 200 content-type text/plain lf-string "
    "'%[src] %[src_port] %[dst] %[dst_port] (%[fc_pp_authority]) (%[fc_pp_unique_id])'";

TEST_F(proxy_protocol_with_haproxy, it_reads_both_our_versions_and_checks_our_checksum) {
  start_haproxy("accept-proxy", tell_all);
  const auto told = [&](const header& sent) {
    return answer_to([&](pipeline& p) { p.add(proxy_protocol::sender(sent)); });
  };
  for (const version each : {version::v1, version::v2}) {
    EXPECT_THAT(told({.version = each, .source = at("192.0.2.1:1"), .destination = at("192.0.2.2:2")}),
                EndsWith("192.0.2.1 1 192.0.2.2 2 () ()"));
    EXPECT_THAT(told({.version = each, .source = at("[2001:db8::1]:1"), .destination = at("192.0.2.2:2")}),
                EndsWith("2001:db8::1 1 ::ffff:192.0.2.2 2 () ()"));
    EXPECT_THAT(told({.version = each, .is_local = true}), ::testing::HasSubstr("\r\n127.0.0.7 "));
  }
  const header full{.source = at("192.0.2.1:1"),
                    .destination = at("192.0.2.2:2"),
                    .authority = "example.com",
                    .unique_id = "id",
                    .tls = proxy_protocol::tls_details{.version = "TLSv1.3"},
                    .others = {{.type = 0xe0, .value = "own"}},
                    .has_checksum = true};
  EXPECT_THAT(told(full), EndsWith("192.0.2.1 1 192.0.2.2 2 (example.com) (id)"));

  std::string changed = serialize(full).to_string();
  changed.back() ^= 1;
  EXPECT_EQ(answer_to([&](pipeline& p) { p.channel().write(changed); }), "");
}

TEST_F(proxy_protocol_with_haproxy, it_reads_our_header_before_our_tls) {
  start_haproxy("accept-proxy ssl crt identity", tell_all);
  const proxy_protocol::sender first({.source = at("192.0.2.1:1"), .destination = at("192.0.2.2:2")});
  EXPECT_THAT(answer_to([&](pipeline& p) { p.add(first).add(tls_client()); }),
              EndsWith("192.0.2.1 1 192.0.2.2 2 () ()"));
}

}  // namespace
}  // namespace sluice::test::haproxy_test
