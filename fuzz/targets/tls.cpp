// tls::codec: only what the peer has encrypted is delivered, in order, and only its close_notify ends the
// input.

#include <sluice/testing/embedded_channel.hpp>

#include "../../tests/support/tls_peer.hpp"
#include "harness.hpp"

namespace sluice::fuzz::tls_fuzz {
namespace {

using testing::embedded_channel;

struct delivery {
  std::string text;
  bool is_active = false;
  bool has_ended = false;
};

struct repeater : reader<bytes> {
  explicit repeater(delivery& seen) : seen(&seen) {}

  void on_active(context& /*ctx*/) override { seen->is_active = true; }
  void on_input_closed(context& /*ctx*/) override { seen->has_ended = true; }
  void on_read(context& ctx, bytes data) override {
    check(!seen->has_ended);
    seen->text += data.view();
    ctx.write(std::move(data));
  }

  delivery* seen;
};

/// Delivers `wire` in pieces, some of them during a pause, and then FIN.
void play(input& in, embedded_channel& near, std::string_view wire) {
  read_pause pause;
  while (!wire.empty()) {
    const std::size_t size = in.remaining_bytes() == 0 ? wire.size() : 1 + in.ConsumeIntegral<std::uint8_t>();
    pause = size % 8 == 0 ? near.channel().pause_reading() : read_pause();
    near.receive(wire.substr(0, size));
    wire.remove_prefix(std::min(size, wire.size()));
  }
  near.receive_fin();
  pause.release();
  near.advance(std::chrono::seconds(1));
  check(near.channel().state() == channel_state::closed);
}

tls::codec make_codec(bool is_server) {
  return is_server ? tls::codec(test::serving_context()) : tls::codec(test::trusting_context(), "localhost");
}

/// No bytes that were made in advance can complete a handshake.
void meet_a_stranger(input& in) {
  const bool allows_plain = in.ConsumeBool();
  const bool is_server = in.ConsumeIntegralInRange(0, 7) != 7;
  const std::string wire = in.ConsumeRandomLengthString();
  delivery seen;
  embedded_channel near([&](pipeline& p) {
    p.add(allows_plain ? tls::codec::or_plain(test::serving_context()) : make_codec(is_server));
    p.add(repeater(seen));
  });
  play(in, near, wire);
  const bool is_hello = wire.size() >= 6 && wire.starts_with("\x16\x03") && wire[5] == 1;
  const bool is_plain = allows_plain && !is_hello;
  check(seen.is_active == is_plain && seen.has_ended == is_plain);
  check_equal({seen.text}, {is_plain ? wire : ""});
}

/// A real peer's records, of which one may be changed or cut.
void meet_a_peer(input& in) {
  const bool is_server = in.ConsumeBool();
  const bool is_current = in.ConsumeBool();
  test::tls_peer far(!is_server, is_current ? TLS1_3_VERSION : TLS1_2_VERSION);
  delivery seen;
  embedded_channel near([&](pipeline& p) { p.add(make_codec(is_server)).add(repeater(seen)); });
  test::shake_hands(near, far);

  std::string said;
  std::string wire;
  for (int left = in.ConsumeIntegralInRange(0, 6); left != 0; --left) {
    if (is_current && in.ConsumeBool()) wire += far.key_update();
    const std::string text(in.ConsumeIntegralInRange<std::size_t>(1, 20'000), static_cast<char>('a' + left));
    said += text;
    wire += far.encrypt(text);
  }
  wire += far.close_notify();

  const bool is_damaged = in.ConsumeBool();
  if (is_damaged) {
    const auto place = in.ConsumeIntegralInRange<std::size_t>(0, wire.size() - 1);
    const auto change = in.ConsumeIntegral<std::uint8_t>();
    change == 0 ? wire.resize(place) : (void)(wire[place] = static_cast<char>(wire[place] ^ change));
  }
  play(in, near, wire);
  const std::string repeated = far.decrypt(near.sent());
  check(said.starts_with(seen.text) && seen.text.starts_with(repeated));
  check(seen.has_ended != is_damaged && far.saw_close_notify != is_damaged);
  check(is_damaged || repeated == said);
}

// A handshake is slow, so few inputs get one. A hash chooses them, since the fuzzer would favour a flag.
const target tls_target([](input& whole) {
  const std::string data = whole.ConsumeRemainingBytesAsString();
  input in(reinterpret_cast<const std::uint8_t*>(data.data()), data.size());
  std::hash<std::string>()(data) % 32 == 0 ? meet_a_peer(in) : meet_a_stranger(in);
});

}  // namespace
}  // namespace sluice::fuzz::tls_fuzz
