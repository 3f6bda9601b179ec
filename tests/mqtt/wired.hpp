#pragma once

#include "mqtt/recorder.hpp"
#include "mqtt/samples.hpp"
#include "support/probes.hpp"

namespace sluice::test {

using ::testing::IsEmpty;
using testing::output_end;

enum class side : std::uint8_t { client, server };

/// A codec on an embedded channel, for a test that plays the peer in packets.
class wired {
 public:
  explicit wired(side ours, mqtt::version spoken = v5, const mqtt::options& options = {})
      : peer([&](pipeline& p) {
          ours == side::server ? p.add(mqtt::server_codec(options)) : p.add(mqtt::client_codec(options));
          p.add(packet_recorder([this](context& /*ctx*/, packet any) { read_.push_back(std::move(any)); }));
        }),
        ours_(ours),
        spoken_(spoken) {}

  /// Has the connection accepted, and forgets that.
  wired& open(mqtt::connect request = {}, const mqtt::connack& answer = {}) {
    request.version = spoken_;
    ours_ == side::server ? receive({request}) : write({request});
    ours_ == side::server ? write({answer}) : receive({answer});
    peer.sent();
    read();
    return *this;
  }

  void receive(const packets& all) { peer.receive(wire_of(all, spoken_)); }

  void write(const packets& all) {
    for (const packet& each : all) write_packet(peer.channel(), each);
  }

  packets read() {
    peer.run();
    return std::exchange(read_, {});
  }

  packets sent() {
    packets all;
    for (bytes rest = bytes::copy_of(peer.sent()); !rest.empty();) {
      std::size_t header = 1;
      std::size_t body = 0;
      for (bool goes_on = true; goes_on; ++header) {
        body |= std::size_t{rest.peek<std::uint8_t>(header) & 0x7fU} << (7 * (header - 1));
        goes_on = rest.peek<std::uint8_t>(header) >= 0x80;
      }
      all.push_back(mqtt::parse(rest.take(header + body), spoken_).value());
    }
    return all;
  }

  /// A reset waits for a look at what the peer has acknowledged.
  output_end sent_end() {
    peer.advance(10ms);
    return peer.sent_end();
  }

  std::error_code next_error() { return code_of(peer.next_error()); }

  /// Expects that error, a DISCONNECT that says so where there is one, and a reset.
  void expect_failure(reason why) {
    EXPECT_EQ(next_error(), why);
    const packets last = sent();
    ASSERT_EQ(last.size(), spoken_ == v5 ? 1U : 0U);
    for (const packet& each : last) EXPECT_EQ(std::get<mqtt::disconnect>(each).reason, why);
    EXPECT_EQ(sent_end(), output_end::reset);
  }

  testing::embedded_channel peer;

 private:
  packets read_;
  side ours_;
  mqtt::version spoken_;
};

}  // namespace sluice::test
