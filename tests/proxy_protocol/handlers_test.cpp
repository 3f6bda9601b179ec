#include <gmock/gmock.h>

#include <sluice/proxy_protocol.hpp>
#include <sluice/sluice.hpp>
#include <sluice/testing/simulation.hpp>
#include <sluice/testing/split_checker.hpp>

#include "support/log_capture.hpp"
#include "support/probes.hpp"

namespace sluice::test::handlers_test {
namespace {

using namespace std::chrono_literals;
using proxy_protocol::header;
using proxy_protocol::receiver;
using ::testing::Contains;
using testing::embedded_channel;
using ::testing::HasSubstr;
using testing::output_end;

const std::string line = "PROXY TCP4 192.0.2.1 192.0.2.2 1000 80\r\n";
const header of_line{.source = address::parse("192.0.2.1:1000").value(),
                     .destination = address::parse("192.0.2.2:80").value()};

receiver credulous() { return receiver({.insecure_trust_anybody = true}); }

struct address_teller final : handler {
  void on_active(context& ctx) override { ctx.pass(ctx.channel().remote_address().to_string()); }
};

journal results_of(std::string_view input) {
  return testing::check_splits(
      [](pipeline& p) { p.add(credulous()).add(line_decoder()).add(address_teller()); }, input);
}

/// A connection from 10.0.0.1, which stands for a socket's address.
void add_from_proxy(pipeline& p, const receiver& added) {
  p.channel().set_addresses(address(), address::parse("10.0.0.1:5").value());
  p.add(added);
}

TEST(proxy_receiver, gives_the_same_address_and_input_however_the_stream_is_split) {
  header checked = of_line;
  checked.has_checksum = true;
  for (const std::string& start : {line, serialize(checked).to_string()}) {
    EXPECT_EQ(results_of(start + "one\ntwo\n"), (journal{"192.0.2.1:1000", "one", "two"}));
  }
}

TEST(proxy_receiver, takes_only_the_first_header) {
  EXPECT_EQ(results_of(line + "PROXY UNKNOWN\r\n"), (journal{"192.0.2.1:1000", "PROXY UNKNOWN"}));
}

TEST(proxy_receiver, never_guesses_that_there_is_no_header) {
  EXPECT_EQ(results_of("PROXIMA\n" + line),
            journal{"error: read a PROXY header: the input starts with something else"});
}

TEST(proxy_receiver, reports_a_header_that_is_cut_short_but_not_a_look_at_the_port) {
  EXPECT_EQ(results_of("PROXY T"),
            journal{"error: read a PROXY header: the input ended inside it [PROXY T]"});
  embedded_channel peer([](pipeline& p) { p.add(credulous()); });
  peer.receive_fin();
  EXPECT_EQ(code_of(peer.channel().closed()), std::errc::connection_reset);
}

TEST(proxy_receiver, activates_the_later_handlers_after_the_header_and_leaves) {
  journal calls;
  embedded_channel peer([&](pipeline& p) { p.add(credulous()).add("app", probe(calls)); });
  peer.receive(line.substr(0, line.size() - 1));
  EXPECT_EQ(only(calls, "active"), journal{});
  peer.receive("\n");
  EXPECT_EQ(only(calls, "active"), journal{"app active"});
  EXPECT_EQ(peer.channel().local_address(), of_line.destination);
  EXPECT_EQ(peer.channel().get(proxy_protocol::received).value().version, proxy_protocol::version::v1);
  EXPECT_EQ(peer.pipeline().names(), journal{"app"});
  peer.advance(1h);
  EXPECT_TRUE(peer.channel().is_open());
}

TEST(proxy_receiver, keeps_the_sockets_addresses_for_a_header_that_has_none) {
  for (const std::string& start :
       {std::string("PROXY UNKNOWN\r\n"), serialize(header{.is_local = true}).to_string()}) {
    embedded_channel peer([](pipeline& p) { add_from_proxy(p, credulous()); });
    peer.receive(start + "hi");
    EXPECT_EQ(peer.next_read<bytes>().value(), "hi");
    EXPECT_EQ(peer.channel().remote_address().host(), "10.0.0.1");
  }
}

TEST(proxy_receiver, fails_a_channel_whose_addresses_were_given_before) {
  embedded_channel peer([](pipeline& p) { p.add(credulous()).add(credulous()); });
  peer.receive(line + line + "hi");
  EXPECT_EQ(code_of(peer.channel().closed()), std::errc::invalid_argument);
  EXPECT_FALSE(peer.next_read<bytes>());
}

TEST(proxy_receiver, gives_the_whole_header_10_seconds_however_it_trickles) {
  journal seen;
  embedded_channel peer([&](pipeline& p) { p.add(credulous()).add(collector(seen)); });
  peer.advance(9s);
  peer.receive("PRO");
  peer.advance(999ms);
  EXPECT_TRUE(peer.channel().is_open());
  peer.advance(2ms);
  EXPECT_EQ(code_of(peer.channel().closed()), std::errc::timed_out);
  EXPECT_EQ(peer.sent_end(), output_end::reset);
}

TEST(proxy_receiver, resets_a_peer_that_is_not_trusted_before_it_has_said_anything) {
  const auto is_served = [](const char* trusted) {
    journal calls;
    embedded_channel peer([&](pipeline& p) {
      add_from_proxy(p, receiver({.trusted = subnet_filter::only({trusted})}));
      p.add("app", probe(calls)).channel().write("secret");
    });
    const bool was_open = peer.channel().is_open();
    if (!was_open) {
      EXPECT_EQ(code_of(peer.channel().closed()), std::errc::permission_denied);
    }
    peer.receive("PROXY UNKNOWN\r\n");
    EXPECT_EQ(peer.sent(), was_open ? "secret" : "");
    return !only(calls, "active").empty();
  };
  EXPECT_TRUE(is_served("10.0.0.0/8"));
  EXPECT_FALSE(is_served("10.1.0.0/16"));
}

TEST(proxy_receiver, must_be_told_whom_to_trust_and_have_a_timeout) {
  for (const proxy_protocol::receiver_options& wrong : std::vector<proxy_protocol::receiver_options>{
           {},
           {.trusted = subnet_filter::only({"10.0.0.1"}), .insecure_trust_anybody = true},
           {.insecure_trust_anybody = true, .handshake_timeout = 0s}}) {
    EXPECT_EQ(code_thrown_by([&] { (void)receiver(wrong); }), std::errc::invalid_argument);
  }
}

TEST(proxy_receiver, takes_a_peer_with_no_address_for_one_that_has_gone_and_not_for_a_trusted_one) {
  const embedded_channel peer([](pipeline& p) { p.add(receiver({.trusted = subnet_filter::all_but({})})); });
  EXPECT_EQ(code_of(peer.channel().closed()), std::errc::connection_reset);
}

TEST(proxy_receiver, holds_earlier_writes_and_a_close_until_the_header_has_come) {
  embedded_channel peer([](pipeline& p) { p.add(credulous()); });
  peer.channel().write("one ");
  const tracked_write second = peer.channel().write_tracked("two");
  peer.channel().close();
  EXPECT_EQ(peer.sent(), "");
  EXPECT_GE(peer.channel().queued_bytes(), 7U);
  EXPECT_FALSE(second.done().is_done());
  peer.receive(line);
  EXPECT_EQ(peer.sent(), "one two");
  EXPECT_TRUE(second.done().wait());
  EXPECT_EQ(peer.sent_end(), output_end::fin);
}

TEST(proxy_receiver, does_not_hold_up_a_close_with_nothing_to_send) {
  embedded_channel peer([](pipeline& p) { p.add(credulous()); });
  peer.channel().close();
  EXPECT_EQ(peer.sent_end(), output_end::fin);
}

TEST(proxy_receiver, reads_the_header_through_a_pause_but_nothing_behind_it) {
  embedded_channel peer([](pipeline& p) { p.add(credulous()); });
  read_pause pause = peer.channel().pause_reading();
  peer.receive(line + "hi");
  EXPECT_EQ(peer.channel().remote_address(), of_line.source);
  EXPECT_FALSE(peer.next_read<bytes>());
  pause.release();
  EXPECT_EQ(peer.next_read<bytes>().value(), "hi");
}

TEST(proxy_receiver, that_is_removed_early_loses_no_input_and_no_output) {
  embedded_channel peer([](pipeline& p) { p.add("proxy", credulous()).channel().write("out"); });
  peer.receive("PRO");
  peer.pipeline().remove("proxy");
  EXPECT_EQ(peer.sent(), "out");
  EXPECT_EQ(peer.next_read<bytes>().value(), "PRO");
}

TEST(proxy_receiver, lets_a_subnet_filter_judge_the_real_client) {
  const auto calls_with = [](const char* denied) {
    journal calls;
    embedded_channel peer([&](pipeline& p) {
      p.add(credulous()).add(subnet_filter::all_but({denied})).add("app", probe(calls));
      p.channel().write("secret");
    });
    peer.receive(line + "hi");
    calls.push_back("sent " + peer.sent());
    return only(calls, "app active").size() + only(calls, "read hi").size() +
           only(calls, "sent secret").size();
  };
  EXPECT_EQ(calls_with("198.51.100.0/24"), 3U);
  EXPECT_EQ(calls_with("192.0.2.0/24"), 0U);
}

TEST(proxy_receiver, makes_the_log_name_the_real_client) {
  const log_capture log;
  embedded_channel peer([](pipeline& p) { p.add(credulous()).add(line_decoder()).add(event_logger()); });
  peer.receive(line + "cut");
  peer.receive_fin();
  EXPECT_THAT(log.lines(), Contains(HasSubstr("(192.0.2.2:80 - 192.0.2.1:1000): active")));
  EXPECT_THAT(log.lines(),
              Contains(HasSubstr("(192.0.2.2:80 - 192.0.2.1:1000): error: decode: the input ended")));
}

TEST(proxy_sender, writes_its_header_before_all_else_and_past_the_later_encoders) {
  embedded_channel peer([](pipeline& p) {
    p.add(proxy_protocol::sender(of_line)).add("lines", line_codec()).channel().write("hi");
  });
  EXPECT_EQ(peer.sent(), serialize(of_line).to_string() + "hi\n");
  EXPECT_EQ(peer.pipeline().names(), journal{"lines"});
}

TEST(proxy_sender, in_a_relay_behind_a_receiver_passes_the_real_client_on) {
  struct forwarder final : handler {
    void on_active(context& ctx) override {
      const proxy_protocol::sender first(header::of(ctx.channel()));
      client_bootstrap far(ctx.loop());
      relay(ctx.channel(), far.pipeline([first](pipeline& p) { p.add(first); }), "10.0.0.2:80");
    }
  };
  testing::simulate({.seeds = 20, .faults = testing::faults::harmless()}, [](testing::simulation& sim) {
    journal seen;
    const receiver patient({.insecure_trust_anybody = true, .handshake_timeout = 1min});
    loop_group loops;
    const auto serve = [&](pipeline& p) {
      p.add(patient).add(line_decoder()).add(address_teller()).add(collector(seen));
    };
    const auto visit = [](pipeline& p) { p.channel().write(line + "hi\n"); };
    server_bootstrap(loops).pipeline(serve).bind("10.0.0.2:80").get();
    server_bootstrap(loops)
        .pipeline([&](pipeline& p) { p.add(patient).add(forwarder()); })
        .bind("10.0.0.1:80")
        .get();
    client_bootstrap(loops).pipeline(visit).connect("10.0.0.1:80").get().close();
    sim.run_until([&] { return seen.size() == 3; }, 1min);
    EXPECT_EQ(seen, (journal{"192.0.2.1:1000", "hi", "FIN"}));
  });
}

}  // namespace
}  // namespace sluice::test::handlers_test
