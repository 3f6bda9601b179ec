#pragma once

#include <gmock/gmock.h>

#include <sluice/websocket.hpp>

#include "support/probes.hpp"
#include "websocket/wire.hpp"

namespace sluice::test {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::output_end;
using websocket::message_kind;
using wire::close_with;
using wire::frames;
using wire::side;

/// Sends back what it reads.
struct websocket_echo final : reader<websocket::message, websocket::fragment> {
  void on_read(context& ctx, websocket::message whole) override { ctx.write(std::move(whole)); }
  void on_read(context& ctx, websocket::fragment piece) override { ctx.write(std::move(piece)); }
};

inline void add_echo(pipeline& p) { p.add(websocket_echo()); }

/// Notes the codec's events, and the end of input.
struct event_notes final : observer<websocket::close, websocket::pong> {
  explicit event_notes(journal& notes) : seen(&notes) {}

  void on_event(context& /*ctx*/, const websocket::close& farewell) override {
    seen->push_back("close " + std::to_string(farewell.code) + " " + farewell.reason);
  }
  void on_event(context& /*ctx*/, const websocket::pong& answer) override {
    seen->push_back("pong " + answer.data);
  }
  void on_input_closed(context& /*ctx*/) override { seen->emplace_back("end"); }

  journal* seen;
};

struct setup {
  side ours = side::server;
  websocket::options options = {};
  std::optional<websocket::deflate_parameters> deflate = {};
  pipeline_builder then = add_echo;
  channel_options limits = {};
};

/// A codec on an embedded channel, for a test that plays the peer in frames.
class connection {
 public:
  explicit connection(const setup& given = {})
      : peer(
            [&](pipeline& p) {
              add_codec(p, given.ours, given.options, given.deflate);
              given.then(p.add(event_notes(events)));
            },
            given.limits),
        ours_(given.ours) {}

  void receive(const frames& all) { peer.receive(wire::encode(wire::other(ours_), all)); }
  frames sent() { return wire::decode(ours_, peer.sent()); }

  frames answer_to(const frames& all) {
    receive(all);
    return sent();
  }

  template <class Message>
  void write(Message&& message) {
    peer.channel().write(std::forward<Message>(message));
  }

  /// A reset waits for a look at what the peer has acknowledged.
  output_end sent_end() {
    peer.advance(10ms);
    return peer.sent_end();
  }

  std::error_code next_error() { return code_of(peer.next_error()); }

  journal events;
  testing::embedded_channel peer;

 private:
  side ours_;
};

/// For tests that hold for a client and for a server.
class on_both_sides : public ::testing::TestWithParam<side> {};

inline std::string name_of_side(const ::testing::TestParamInfo<side>& info) {
  return info.param == side::server ? "server" : "client";
}

/// ASCII that repeats only after a long while, and compresses to about half.
inline std::string letters(std::size_t size, unsigned seed = 1) {
  std::string made(size, ' ');
  for (char& each : made) each = static_cast<char>('a' + ((seed = (seed * 1103515245) + 12345) >> 28));
  return made;
}

}  // namespace sluice::test
