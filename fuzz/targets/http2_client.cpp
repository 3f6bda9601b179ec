// The client's side of HTTP/2 against a server that says anything, while streams are opened, written, paused
// and ended: each stream sees the parts of at most one response, in order, and closes with the connection.

#include <array>
#include <deque>

#include <sluice/http2/codec.hpp>
#include <sluice/testing/embedded_channel.hpp>

#include "harness.hpp"

namespace sluice::fuzz {
namespace {

using namespace std::literals;

struct order_checker final : reader<http::response_head&&, bytes, http::body_end> {
  enum class phase : std::uint8_t { head, body, tunnel, done };

  void on_read(context& ctx, http::response_head&& head) override {
    check(now == phase::head && head.status >= 100 && head.status <= 999 && head.status != 101);
    if (head.status < 200) return check(!head.has_body);
    now = head.has_body ? phase::body : phase::done;
    if (is_connect && head.status < 300) now = phase::tunnel;
    if (aborts_at_head) ctx.abort();
  }
  void on_read(context& /*ctx*/, bytes /*piece*/) override {
    check(now == phase::body || now == phase::tunnel);
  }
  void on_read(context& /*ctx*/, http::body_end /*end*/) override {
    check(std::exchange(now, phase::done) == phase::body);
  }
  void on_input_closed(context& /*ctx*/) override { check(now == phase::done || now == phase::tunnel); }

  phase now = phase::head;
  bool is_connect = false;
  bool aborts_at_head = false;
};

std::string frame(std::uint8_t type, std::uint8_t flags, std::uint32_t stream, std::string_view payload) {
  buffer made;
  made.write_unsigned(payload.size(), 3).write<std::uint8_t>(type).write<std::uint8_t>(flags);
  return made.write<std::uint32_t>(stream).write(payload).to_string();
}

/// Its length is right, and its payload often makes sense, so that most get past nghttp2's first checks.
std::string draw_frame(input& in) {
  static constexpr std::array payloads{"\x88"sv,
                                       "\x89"sv,
                                       "\x8d"sv,
                                       "\x08\x03"
                                       "100"sv,
                                       "\0\1a\1b"sv,
                                       "\0\0\0\0"sv,
                                       "\0\0\0\7"sv,
                                       "\0\3\0\0\0\1"sv,
                                       "\0\4\0\0\0\2"sv,
                                       "\0\0\0\1\0\0\0\0"sv};
  const auto type = in.ConsumeIntegralInRange<std::uint8_t>(0, 10);
  const auto flags = in.ConsumeIntegral<std::uint8_t>();
  const auto stream = in.PickValueInArray<std::uint32_t>({0, 1, 2, 3, 5});
  const std::string start(in.ConsumeBool() ? payloads.at(in.ConsumeIntegralInRange<std::size_t>(0, 9)) : "");
  return frame(type, flags, stream, start + in.ConsumeRandomLengthString(in.ConsumeBool() ? 200 : 0));
}

struct used_stream {
  channel link;
  read_pause pause = {};
};

void open(input& in, const channel& connection, std::deque<used_stream>& streams) {
  http::request_head head(in.PickValueInArray({"GET", "HEAD", "PUT", "CONNECT"}), "/", {{"Host", "h"}});
  head.has_body = head.method() == "PUT";
  order_checker checker;
  checker.is_connect = head.method() == "CONNECT";
  checker.aborts_at_head = in.ConsumeBool();
  const result<channel> opened = http2::open_stream(connection, [&](pipeline& p) { p.add(checker); }).wait();
  if (!opened) return;
  streams.push_back({.link = *opened});
  opened->write(std::move(head));
}

void use(input& in, used_stream& stream) {
  switch (in.ConsumeIntegralInRange(0, 6)) {
    case 0: return stream.link.write(std::string(in.PickValueInArray({3U, 40'000U}), 'x'));
    case 1: return stream.link.write(http::body_end{{{"last", "word"}}});
    case 2: return (void)(stream.pause = stream.pause ? read_pause() : stream.link.pause_reading());
    case 3: return stream.link.shutdown_output();
    case 4: return stream.link.close();
    case 5: return stream.link.abort();
    default: return http2::go_away(stream.link);
  }
}

const target http2_client_target([](input& in) {
  const std::size_t max_head = 64 + draw_limit(in);
  const std::size_t window = 1 + draw_limit(in);
  testing::embedded_channel server(
      [&](pipeline& p) { p.add(http2::client_codec({.max_head = max_head}, {.initial_window = window})); });
  std::deque<used_stream> streams;
  open(in, server.channel(), streams);
  server.receive(frame(4, 0, 0, ""));
  while (in.remaining_bytes() != 0 && server.channel().is_open()) {
    switch (in.ConsumeIntegralInRange(0, 7)) {
      case 0: open(in, server.channel(), streams); break;
      case 1: use(in, streams.at(in.ConsumeIntegralInRange<std::size_t>(0, streams.size() - 1))); break;
      case 2: server.set_peer_reading(in.ConsumeBool()); break;
      case 3: server.receive(draw_frame(in) + in.ConsumeRandomLengthString()); break;
      case 4: {
        const std::string first = draw_frame(in);
        server.receive(first + draw_frame(in));
        break;
      }
      default: server.receive(draw_frame(in));
    }
  }
  server.receive_fin();
  for (used_stream& each : streams) each.pause.release();
  server.run();
  for (const used_stream& each : streams) check(each.link.state() == channel_state::closed);
});

}  // namespace
}  // namespace sluice::fuzz
