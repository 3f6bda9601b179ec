// The resolver against a real name server.

#include <gmock/gmock.h>

#include <filesystem>

#include <sluice/bootstrap/client_bootstrap.hpp>

#include "support/test_server.hpp"
#include "transport/name_servers.hpp"

namespace sluice::test::dnsmasq_test {
namespace {

class with_dnsmasq : public both_pollers {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(dnsmasq::program)) GTEST_SKIP() << "dnsmasq is not installed";
    both_pollers::SetUp();
  }

  static std::shared_ptr<resolver> resolver_for(const dnsmasq& server) {
    return std::make_shared<dns_resolver>(asking_only({server.local_address()}));
  }
};
ON_BOTH_POLLERS(with_dnsmasq);

TEST_P(with_dnsmasq, both_families_and_aliases_are_found) {
  const dnsmasq server({"--host-record=both.test,10.0.0.1,fd00::1", "--host-record=old.test,10.0.0.2",
                        "--host-record=new.test,fd00::3", "--cname=alias.test,both.test"});
  loop_group loops(on_poller());
  const auto names = resolver_for(server);
  EXPECT_EQ(found_by(names, loops[0], "Both.TEST."), "fd00::1 10.0.0.1");
  EXPECT_EQ(found_by(names, loops[0], "alias.test"), "fd00::1 10.0.0.1");
  EXPECT_EQ(found_by(names, loops[0], "old.test"), "10.0.0.2");
  EXPECT_EQ(found_by(names, loops[0], "new.test"), "fd00::3");
  EXPECT_EQ(error_of(resolve("none.test:80", loops[0], names)), no_such_name);
}

TEST_P(with_dnsmasq, a_truncated_answer_is_fetched_whole) {
  std::vector<std::string> records;
  for (int index = 1; index <= 250; ++index) {
    records.push_back("--host-record=many.test,10.0.0." + std::to_string(index));
  }
  const dnsmasq server(records);
  loop_group loops(on_poller());
  EXPECT_EQ(value_of(resolve("many.test:80", loops[0], resolver_for(server))).size(), records.size());
}

TEST_P(with_dnsmasq, a_client_connects_by_a_short_name) {
  const dnsmasq server({"--host-record=echo.second.test,127.0.0.1"});
  dns_options options = asking_only({server.local_address()});
  options.search_domains = {"first.test", "second.test"};
  loop_group loops(on_poller());
  peer_listener listener;
  listener.listen();
  const channel near = value_of(client_bootstrap(loops)
                                    .resolver(std::make_shared<dns_resolver>(options))
                                    .pipeline(echo_bytes)
                                    .connect(" Echo", listener.local_address().port()));
  EXPECT_EQ(near.get(remote_name), "echo");
  EXPECT_EQ(listener.accept().exchange("hello"), "hello");
}

}  // namespace
}  // namespace sluice::test::dnsmasq_test
