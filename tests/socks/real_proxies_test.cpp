// The clients through microsocks and tinyproxy, on loopback.

#include <fcntl.h>

#include <filesystem>

#include <sluice/http/client_tunnel.hpp>
#include <sluice/sluice.hpp>

#include "faults/child_process.hpp"
#include "socks/samples.hpp"
#include "support/reserved_port.hpp"
#include "support/temporary_file.hpp"
#include "support/test_server.hpp"
#include "support/tls_peer.hpp"

namespace sluice::test::real_proxies_test {
namespace {

constexpr const char* microsocks = "/usr/bin/microsocks";
constexpr const char* tinyproxy = "/usr/bin/tinyproxy";

/// One of those two.
class real_proxy {
 public:
  real_proxy(const char* program, bool wants_login) : is_socks_(program == microsocks) {
    const std::string port = std::to_string(port_.where.port());
    const file settings = file_holding("Listen 127.0.0.1\nPort " + port + "\nLogLevel Critical\n" +
                                       (wants_login ? "BasicAuth ada secret\n" : ""));
    process_.emplace([&] {
      const descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
      dup2(nowhere.get(), STDOUT_FILENO);
      dup2(nowhere.get(), STDERR_FILENO);
      dup2(settings.descriptor_number(), STDIN_FILENO);
      if (!is_socks_) execl(program, program, "-d", "-c", "/dev/stdin", nullptr);
      execl(program, program, "-i", "127.0.0.1", "-p", port.c_str(), wants_login ? "-u" : nullptr, "ada",
            "-P", "secret", nullptr);
    });
    if (!eventually([&] { return has_listener(port_.where); }))
      throw std::runtime_error("the proxy did not start");
  }

  proxy_hop hop(const std::string& user = {}, const std::string& password = {}) const {
    const std::string where = port_.where.to_string();
    return is_socks_ ? socks::proxy(where, {.user = user, .password = password})
                     : http::proxy("http://" + where, {.user = user, .password = password});
  }

 private:
  bool is_socks_;
  reserved_port port_;
  std::optional<child_process> process_;
};

/// Make it after the proxies, which are forked.
class echo_trip {
 public:
  echo_trip() {
    const auto serve = [&](const pipeline_builder& build) {
      return server_bootstrap(loops_).pipeline(build).bind("127.0.0.1:0").get().local_address().port();
    };
    plain_port = serve(echo_bytes);
    secure_port = serve([](pipeline& p) { echo_bytes(p.add(tls::codec(serving_context()))); });
  }

  /// Writes before the tunnel stands, and returns the connect's error or an empty code once all has come
  /// back.
  std::error_code run(const std::vector<proxy_hop>& proxies, std::string_view host, int port) {
    const std::string sent = patterned_bytes(200'000);
    promise<std::string> all_back;
    client_bootstrap client(loops_);
    for (const proxy_hop& each : proxies) client.through(each);
    client.pipeline([&](pipeline& p) {
      if (port == secure_port) p.add(tls::codec(trusting_context()));
      p.add([&all_back, size = sent.size(), back = std::string()](context& /*ctx*/, bytes data) mutable {
        back += data.view();
        if (back.size() == size) all_back.set_value(back);
      });
      p.channel().write(sent);
    });
    const result<channel> connected = outcome_of(client.connect(host, port));
    if (!connected) return connected.error().code();
    EXPECT_TRUE(value_of(all_back.get_future()) == sent);
    connected->abort();
    (void)outcome_of(connected->closed());
    return {};
  }

  int plain_port;
  int secure_port;

 private:
  loop_group loops_{1};
};

class a_real_proxy : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(microsocks) || !std::filesystem::exists(tinyproxy))
      GTEST_SKIP() << "microsocks or tinyproxy is not installed";
  }
};
INSTANTIATE_TEST_SUITE_P(, a_real_proxy, ::testing::Values(microsocks, tinyproxy), [](const auto& run) {
  return std::filesystem::path(run.param).filename().string();
});

TEST_P(a_real_proxy, carries_plain_text_and_tls_to_an_address_or_a_name) {
  const real_proxy proxy(GetParam(), false);
  echo_trip trip;
  EXPECT_EQ(trip.run({proxy.hop()}, "127.0.0.1", trip.plain_port), std::error_code());
  EXPECT_EQ(trip.run({proxy.hop()}, "localhost", trip.secure_port), std::error_code());
}

TEST_P(a_real_proxy, admits_only_the_right_password) {
  const real_proxy proxy(GetParam(), true);
  echo_trip trip;
  EXPECT_EQ(trip.run({proxy.hop("ada", "secret")}, "127.0.0.1", trip.secure_port), std::error_code());
  EXPECT_EQ(trip.run({proxy.hop("ada", "wrong")}, "127.0.0.1", trip.plain_port),
            std::errc::permission_denied);
  EXPECT_EQ(trip.run({proxy.hop()}, "127.0.0.1", trip.plain_port), std::errc::permission_denied);
}

TEST_P(a_real_proxy, reports_a_port_that_refuses) {
  const real_proxy proxy(GetParam(), false);
  const peer_listener refusing;
  EXPECT_EQ(echo_trip().run({proxy.hop()}, "127.0.0.1", refusing.local_address().port()),
            std::errc::connection_refused);
}

TEST_P(a_real_proxy, leads_on_to_the_other_one) {
  const real_proxy first(GetParam(), true);
  const real_proxy second(GetParam() == microsocks ? tinyproxy : microsocks, true);
  echo_trip trip;
  EXPECT_EQ(
      trip.run({first.hop("ada", "secret"), second.hop("ada", "secret")}, "localhost", trip.secure_port),
      std::error_code());
}

}  // namespace
}  // namespace sluice::test::real_proxies_test
