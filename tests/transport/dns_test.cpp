// The resolver against servers that follow a script.

#include <gmock/gmock.h>

#include <filesystem>

#include <sluice/bootstrap/client_bootstrap.hpp>
#include <sluice/testing/simulation.hpp>

#include "support/scratch_folder.hpp"
#include "support/test_server.hpp"
#include "support/thrown_by.hpp"
#include "transport/name_servers.hpp"

namespace sluice::test::dns_test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using question = mock_name_server::question;
using reply = mock_name_server::reply;
using code = mock_name_server::code;

std::optional<reply> one_host(const question& /*any*/) { return reply{.hosts = {"10.0.0.1"}}; }
std::optional<reply> no_name(const question& /*any*/) { return reply{.status = code::unknown_name}; }
std::optional<reply> silence(const question& /*any*/) { return std::nullopt; }

std::ptrdiff_t open_descriptors() {
  return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd"));
}

class dns : public both_pollers {
 protected:
  /// Starts the server. A query is not repeated unless the test changes that, so they can be counted.
  void serve(mock_name_server::script script) {
    options = asking_only({server.emplace(std::move(script)).local_address()});
    options.retry_after = never_due;
    loops.emplace(on_poller({.threads = 2}));
  }

  std::shared_ptr<resolver> names() {
    if (!names_) names_ = std::make_shared<dns_resolver>(options);
    return names_;
  }

  std::string find(const std::string& host) { return found_by(names(), loops->next(), host); }
  future<resolver::addresses> begin_to_find(const std::string& host) {
    return resolve(host + ":80", loops->next(), names());
  }

  /// Asks until the server has had a second query, and returns how long it is since before the first.
  duration time_until_asked_again() {
    const auto start = std::chrono::steady_clock::now();
    EXPECT_TRUE(eventually([&] { return find("a.test"), server->asked().size() > 1; }));
    return std::chrono::steady_clock::now() - start;
  }

  std::optional<mock_name_server> server;
  dns_options options;
  std::optional<loop_group> loops;

 private:
  std::shared_ptr<resolver> names_;
};
ON_BOTH_POLLERS(dns);

TEST_P(dns, the_hosts_file_comes_first_and_its_changes_are_seen) {
  serve(one_host);
  const scratch_folder files;
  options.hosts_file =
      files.write("hosts", "# a comment\n10.1.1.1\tDB.test db # not.test\r\nnonsense db\nfd00::1 db\n");
  EXPECT_EQ(find("db.test."), "10.1.1.1");
  EXPECT_EQ(find("db"), "fd00::1 10.1.1.1");
  files.write("hosts", "10.2.2.2 db");
  EXPECT_EQ(find("db"), "10.2.2.2");
  EXPECT_EQ(find("not.test"), "10.0.0.1");
  EXPECT_THAT(server->asked(), ElementsAre("not.test"));
}

TEST_P(dns, localhost_and_addresses_go_to_no_server) {
  serve(one_host);
  options.hosts_file = options.config_file = "/nowhere/missing";
  EXPECT_EQ(find("localhost"), "::1 127.0.0.1");
  EXPECT_EQ(find("app.LOCALHOST."), "::1 127.0.0.1");
  EXPECT_EQ(find("10.3.3.3"), "10.3.3.3");
  EXPECT_THAT(server->asked(), IsEmpty());
  EXPECT_EQ(find("a.test"), "10.0.0.1");
}

TEST_P(dns, search_domains_are_tried_in_the_order_of_the_config_file) {
  serve(no_name);
  const scratch_folder files;
  options.config_file =
      files.write("config", "search old.test\nsearch one.test two.test. ; why\noptions rotate ndots:2\n");
  EXPECT_EQ(find("a.b"), "look up a.b: no address is known for this name");
  find("a.b.c");
  find("d.");
  EXPECT_THAT(server->asked(), ElementsAre("a.b.one.test", "a.b.two.test", "a.b", "a.b.c", "a.b.c.one.test",
                                           "a.b.c.two.test", "d"));
}

TEST_P(dns, both_families_come_from_the_same_search_domain) {
  serve([](const question& asked) {
    return reply{.hosts = {asked.name == "db.one.test" ? "10.0.0.1" : "fd00::2"}};
  });
  options.search_domains = {"one.test", "two.test"};
  EXPECT_EQ(find("db"), "10.0.0.1");
}

TEST_P(dns, a_failing_server_does_not_send_the_search_on_to_another_host) {
  serve([](const question& asked) {
    return asked.name == "db.one.test" ? reply{.status = code::server_failure} : one_host(asked);
  });
  options.search_domains = {"one.test", "two.test"};
  const error failure = error_of(begin_to_find("db"));
  EXPECT_EQ(failure, std::errc::resource_unavailable_try_again);
  EXPECT_THAT(failure.message(), HasSubstr("look up db: the name servers failed"));
}

TEST_P(dns, a_connect_does_not_wait_for_a_server_that_ignores_ipv6) {
  serve([](const question& asked) {
    if (!asked.is_ipv4) return silence(asked);
    return asked.name == "db.two.test" ? reply{.hosts = {"127.0.0.1"}} : no_name(asked);
  });
  options.search_domains = {"one.test", "two.test"};
  options.timeout = never_due;
  peer_listener listener;
  listener.listen();
  EXPECT_TRUE(
      outcome_of(client_bootstrap(*loops).resolver(names()).connect("db", listener.local_address().port())));
}

TEST_P(dns, an_answer_is_kept_for_all_loops_and_ports) {
  serve(one_host);
  for (int round = 0; round < 4; ++round) {
    const auto found = value_of(resolve("a.test:" + std::to_string(round), loops->next(), names()));
    EXPECT_THAT(found, ElementsAre(address::parse("10.0.0.1", round).value()));
  }
  EXPECT_THAT(server->asked(), ElementsAre("a.test"));
}

TEST_P(dns, an_answer_ends_with_its_ttl) {
  serve([](const question& /*any*/) { return reply{.hosts = {"10.0.0.1"}, .ttl = 1}; });
  options.failure_ttl = {};
  EXPECT_GE(time_until_asked_again(), 1s);
}

TEST_P(dns, a_long_ttl_is_cut) {
  serve(one_host);
  options.max_ttl = 20ms;
  EXPECT_GE(time_until_asked_again(), 20ms);
}

TEST_P(dns, a_failure_is_kept_only_briefly) {
  serve(no_name);
  options.failure_ttl = 20ms;
  EXPECT_GE(time_until_asked_again(), 20ms);
}

TEST_P(dns, the_cache_forgets_the_name_that_has_gone_unused_for_longest) {
  serve(one_host);
  options.max_cached = 2;
  for (const char* name : {"a", "b", "a", "c", "a", "b"}) find(name);
  EXPECT_THAT(server->asked(), ElementsAre("a", "b", "c", "b"));
}

TEST_P(dns, look_ups_in_flight_are_shared_and_one_cancel_harms_no_other) {
  promise<void> may_answer;
  serve([gate = may_answer.get_future()](const question& /*any*/) {
    gate.wait();
    return reply{.hosts = {"10.0.0.1"}, .ttl = 0};
  });
  std::vector<future<resolver::addresses>> all;
  while (all.size() < 10) all.push_back(begin_to_find("a.test"));
  for (event_loop& loop : *loops) run_some_turns(loop);
  EXPECT_TRUE(all.front().cancel());
  may_answer.set_value();
  for (const auto& each : std::span(all).subspan(1)) EXPECT_EQ(value_of(each).size(), 1U);
  EXPECT_THAT(server->asked(), ElementsAre("a.test"));
}

TEST_P(dns, a_silent_server_blocks_no_loop_and_look_ups_are_bounded) {
  serve([](const question& asked) { return asked.name == "silent.test" ? silence(asked) : one_host(asked); });
  options.max_lookups = 1;
  EXPECT_EQ(find("a.test"), "10.0.0.1");
  const auto waiting = resolve("silent.test:80", (*loops)[0], names());
  ASSERT_TRUE(eventually([&] { return server->asked().size() == 2; }));
  EXPECT_FALSE(is_spinning((*loops)[0]));
  EXPECT_EQ(found_by(names(), (*loops)[0], "a.test"), "10.0.0.1");
  EXPECT_EQ(error_of(begin_to_find("b.test")), errc::queue_full);
  value_of(loops->shutdown(never_due));
  EXPECT_EQ(error_of(waiting), errc::stopped);
}

TEST_P(dns, a_look_up_times_out_and_leaves_no_socket) {
  serve(silence);
  options.timeout = 30ms;
  for (event_loop& loop : *loops) run_some_turns(loop);
  const std::ptrdiff_t before = open_descriptors();
  const auto start = std::chrono::steady_clock::now();
  EXPECT_EQ(find("a.test"), "look up a.test: no name server has answered");
  EXPECT_GE(std::chrono::steady_clock::now() - start, 30ms);
  EXPECT_TRUE(eventually([&] { return open_descriptors() == before; }));
}

TEST_P(dns, a_query_that_is_lost_goes_to_the_next_server) {
  const mock_name_server second(one_host);
  serve(silence);
  options.servers.push_back(second.local_address());
  options.retry_after = 10ms;
  EXPECT_EQ(find("a.test"), "10.0.0.1");
  EXPECT_TRUE(eventually([&] { return !server->asked().empty(); }));
}

TEST_P(dns, names_resolve_while_accepted_channels_drain) {
  serve(one_host);
  test_server draining(on_poller(), discard_input);
  const connected_pair client = draining.connect();
  const work_token busy = client.near.begin_work();
  draining.loops().shutdown(never_due);
  run_some_turns(draining.loops()[0]);
  EXPECT_EQ(found_by(names(), draining.loops()[0], "a.test"), "10.0.0.1");
}

TEST(dns_settings, a_simulation_asks_no_server_and_says_what_to_do) {
  const mock_name_server server(one_host);
  const auto names = std::make_shared<dns_resolver>(asking_only({server.local_address()}));
  testing::simulate({.seeds = 1}, [&](testing::simulation& /*sim*/) {
    loop_group loops;
    EXPECT_THAT(error_of(client_bootstrap(loops).resolver(names).connect("a.test:80")).message(),
                HasSubstr("give the bootstrap a resolver"));
  });
  EXPECT_THAT(server.asked(), IsEmpty());
  EXPECT_TRUE(std::dynamic_pointer_cast<dns_resolver>(system_resolver()));
}

TEST(dns_settings, a_mistake_is_named) {
  const auto refusal = [](const dns_options& bad) { return thrown_by([&] { dns_resolver{bad}; }).message(); };
  EXPECT_THAT(refusal({.servers = {address::parse("127.0.0.1:0").value()}}), HasSubstr("port"));
  EXPECT_THAT(refusal({.timeout = {}}), HasSubstr("timeout"));
  EXPECT_THAT(refusal({.max_cached = 0}), HasSubstr("max_cached"));
}

}  // namespace
}  // namespace sluice::test::dns_test
