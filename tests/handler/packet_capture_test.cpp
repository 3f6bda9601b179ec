#include <sluice/handler/packet_capture.hpp>

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <map>
#include <set>
#include <sstream>

#include <sluice/bootstrap/client_bootstrap.hpp>

#include "support/log_capture.hpp"
#include "support/probes.hpp"
#include "support/test_server.hpp"

namespace sluice::test::packet_capture_test {
namespace {

using ::testing::ElementsAre;
using testing::embedded_channel;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// What tshark makes of one connection.
struct followed_stream {
  std::string client;
  std::string server;
  std::array<std::string, 2> said;  ///< By the client, and by the server.
};

class a_capture : public ::testing::Test {
 protected:
  ~a_capture() override { std::filesystem::remove(path); }

  journal tshark(const std::string& arguments) const {
    const std::string command = "tshark -n -r '" + path + "' " + arguments + " 2>/dev/null";
    FILE* const output = popen(command.c_str(), "r");
    journal lines(1);
    for (int next = 0; (next = std::fgetc(output)) != EOF;) {
      next == '\n' ? (void)lines.emplace_back() : lines.back().push_back(static_cast<char>(next));
    }
    EXPECT_EQ(pclose(output), 0) << command;
    lines.pop_back();
    return lines;
  }

  std::vector<followed_stream> follow(int count) const {
    std::string arguments = "-q";
    // It prints the last one first.
    while (count-- > 0) arguments += " -z follow,tcp,raw," + std::to_string(count);
    std::vector<followed_stream> streams;
    for (const std::string& line : tshark(arguments)) {
      if (line.starts_with("Node 0: ")) streams.emplace_back().client = line.substr(8);
      if (line.starts_with("Node 1: ")) streams.back().server = line.substr(8);
      if (line.empty() || line.contains(':') || line.contains('=')) continue;
      const std::size_t side = line.starts_with('\t') ? 1 : 0;
      for (std::size_t at = side; at < line.size(); at += 2) {
        streams.back().said.at(side) += static_cast<char>(std::stoi(line.substr(at, 2), nullptr, 16));
      }
    }
    return streams;
  }

  /// All that the expert analysis says, apart from pointing out SYN and FIN.
  journal complaints() const {
    journal all;
    // A random port may be that of a protocol, whose dissector would then complain of the payload.
    for (const std::string& line : tshark(
             "-o tcp.check_checksum:TRUE -o ip.check_checksum:TRUE -d tcp.port==1-65535,echo -Y _ws.expert "
             "-T fields -E aggregator='|' -e _ws.expert.message")) {
      std::istringstream remarks(line);
      for (std::string remark; std::getline(remarks, remark, '|');) {
        const bool is_routine = remark.starts_with("Connection establish") ||
                                remark.starts_with("Connection finish") ||
                                remark.ends_with("connection closing");
        if (!is_routine) all.push_back(remark);
      }
    }
    return all;
  }

  /// Makes the path a pipe, and returns its reading end.
  descriptor open_pipe() const {
    EXPECT_EQ(mkfifo(path.c_str(), 0600), 0);
    return descriptor(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  }

  const std::string path = ::testing::TempDir() + "sluice_" + std::to_string(getpid()) + ".pcap";
};

TEST_F(a_capture, gives_tshark_the_very_bytes_of_many_channels_on_many_loops) {
  std::map<std::string, std::string> sent_from;
  {
    const packet_capture capture(path);
    test_server server({.threads = 3}, [&](pipeline& p) { echo_bytes(p.add(capture.server_side())); });
    std::vector<connected_pair> pairs;
    while (pairs.size() < 6) pairs.push_back(server.connect());
    for (const std::size_t size : {1U, 2U, 1001U, 70'000U}) {
      for (connected_pair& each : pairs) {
        const std::string piece = patterned_bytes(size, each.near.id());
        each.far.send(piece);
        sent_from[each.far.local_address().to_string()] += piece;
      }
      for (connected_pair& each : pairs) ASSERT_EQ(each.far.read(size).size(), size);
    }
    for (connected_pair& each : pairs) each.far.send_fin();
    value_of(server.loops().shutdown());
  }
  for (const followed_stream& stream : follow(6)) {
    const std::string sent = sent_from.extract(stream.client).mapped();
    EXPECT_TRUE(stream.said[0] == sent && stream.said[1] == sent) << stream.client;
  }
  EXPECT_THAT(sent_from, IsEmpty());
  EXPECT_THAT(complaints(), IsEmpty());
}

TEST_F(a_capture, shows_a_client_on_ipv6_with_one_large_write) {
  if (!has_ipv6_loopback()) GTEST_SKIP() << "this machine has no IPv6 loopback";
  const std::string data = patterned_bytes(1'000'001);
  const packet_capture capture(path, {.max_backlog = 10'000});  // One write may be larger than that.
  peer_listener listener("::1");
  listener.listen();
  loop_group loops(1);
  const channel near = value_of(client_bootstrap(loops)
                                    .pipeline([&](pipeline& p) { p.add(capture.client_side()); })
                                    .connect(listener.local_address()));
  near.write(data);
  peer far = listener.accept();
  EXPECT_EQ(far.read(data.size()).size(), data.size());
  value_of(capture.flush());

  const followed_stream stream = follow(1).at(0);
  EXPECT_EQ(stream.server, listener.local_address().to_string());
  EXPECT_TRUE(stream.said[0] == data);
  EXPECT_THAT(complaints(), IsEmpty());
}

TEST_F(a_capture, shows_who_ended_each_connection_and_how) {
  const packet_capture capture(path);
  const auto tapped = [&](pipeline& p) { p.add(capture.server_side()); };
  embedded_channel(tapped).receive_fin();
  {
    embedded_channel closed(tapped);
    closed.channel().close();
    closed.receive_fin();
  }
  embedded_channel(tapped).receive_reset();
  embedded_channel(tapped).channel().fail(error(errc::malformed, "read"));
  value_of(capture.flush());

  // The server is .1 and the client .2.
  EXPECT_THAT(
      tshark("-Y 'tcp.flags.fin==1 or tcp.flags.reset==1' -T fields -E separator=, -e tcp.stream -e ip.src "
             "-e tcp.flags"),
      ElementsAre("0,192.0.2.2,0x0011", "0,192.0.2.1,0x0011", "1,192.0.2.1,0x0011", "1,192.0.2.2,0x0011",
                  "2,192.0.2.2,0x0014", "3,192.0.2.1,0x0014"));
  EXPECT_THAT(complaints(), ElementsAre("Connection reset (RST)", "Connection reset (RST)"));
}

TEST_F(a_capture, makes_addresses_up_for_a_connection_that_has_no_ip_addresses) {
  const packet_capture capture(path);
  embedded_channel wire([&](pipeline& p) {
    p.channel().set_addresses(address::unix_socket("@app"), address::unix_socket(""));
    echo_bytes(p.add(capture.server_side()));
  });
  wire.receive("hello");
  value_of(capture.flush());
  const followed_stream stream = follow(1).at(0);
  EXPECT_EQ(stream.server, "192.0.2.1:49152");
  EXPECT_THAT(stream.said, ElementsAre("hello", "hello"));
}

TEST_F(a_capture, shows_the_addresses_that_a_handshake_in_front_of_it_has_set) {
  struct address_reader final : reader<bytes> {
    void on_added(context& ctx) override { ctx.begin_handshake(); }
    void on_read(context& ctx, bytes client) override {
      ctx.channel().set_addresses(*address::parse("10.0.0.1:80"), *address::parse(client.view()));
      ctx.pipeline().remove(ctx);
    }
  };
  const packet_capture capture(path);
  embedded_channel wire([&](pipeline& p) { echo_bytes(p.add(address_reader()).add(capture.server_side())); });
  wire.receive("10.0.0.2:1000");
  wire.receive("hello");
  value_of(capture.flush());
  EXPECT_EQ(follow(1).at(0).client, "10.0.0.2:1000");
}

TEST_F(a_capture, leaves_traffic_out_and_says_so_rather_than_wait_for_the_file) {
  const log_capture log;
  const descriptor viewer = open_pipe();
  const packet_capture capture(path, {.max_backlog = 100'000});
  embedded_channel wire([&](pipeline& p) { echo_bytes(p.add(capture.server_side())); });
  for (int count = 0; count < 200; ++count) wire.receive(std::string(10'000, 'x'));
  EXPECT_EQ(wire.sent().size(), 2'000'000);
  EXPECT_THAT(log.lines(), ElementsAre(HasSubstr("cannot keep up")));

  const future<void> flushed = capture.flush();
  ssize_t in_file = 0;
  EXPECT_TRUE(eventually([&] {
    std::array<char, 65536> piece{};
    in_file += std::max<ssize_t>(read(viewer.get(), piece.data(), piece.size()), 0);
    return flushed.is_done();
  }));
  EXPECT_EQ(code_of(flushed), errc::queue_full);
  EXPECT_LT(in_file, 1'000'000);
}

TEST_F(a_capture, reports_a_failed_write_once_and_leaves_the_channel_alone) {
  const log_capture log;
  descriptor viewer = open_pipe();
  const packet_capture capture(path);
  value_of(capture.flush());
  viewer = {};
  embedded_channel wire([&](pipeline& p) { echo_bytes(p.add(capture.server_side())); });
  EXPECT_EQ(error_of(capture.flush()), std::errc::broken_pipe);
  wire.receive("still served");
  EXPECT_EQ(wire.sent(), "still served");
  EXPECT_EQ(error_of(capture.flush()), std::errc::broken_pipe);
  EXPECT_THAT(log.lines(), ElementsAre(HasSubstr("capture to " + path)));
}

TEST_F(a_capture, is_private_and_may_end_before_its_channels) {
  std::optional<packet_capture> capture(std::in_place, path);
  embedded_channel wire([&](pipeline& p) { echo_bytes(p.add(capture->server_side())); });
  capture.reset();
  const auto size = std::filesystem::file_size(path);
  wire.receive("unseen");
  EXPECT_EQ(wire.sent(), "unseen");
  EXPECT_EQ(std::filesystem::file_size(path), size);
  using enum std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(path).permissions(), owner_read | owner_write);
}

TEST_F(a_capture, throws_if_it_cannot_make_its_file) {
  EXPECT_EQ(code_thrown_by([&] { (void)packet_capture(path + "/nowhere"); }),
            std::errc::no_such_file_or_directory);
}

}  // namespace
}  // namespace sluice::test::packet_capture_test
