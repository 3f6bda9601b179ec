// The WebSocket codec on both sides. Plain messages are held against a model, and fragments against whole
// messages.

#include <sluice/websocket.hpp>

#include <sluice/testing/embedded_channel.hpp>

#include "../../tests/websocket/wire.hpp"
#include "harness.hpp"

namespace sluice::fuzz::websocket_fuzz {
namespace {

namespace wire = test::wire;
using wire::side;

/// What an echo sends for a stream that ends with FIN.
class model {
 public:
  model(side sender, std::size_t limit) : sender_(sender), limit_(limit) {}

  wire::frames answers_to(std::string_view stream) {
    try {
      for (bytes rest = bytes::copy_of(stream); !is_over_;) read_frame(rest);
    } catch (const error&) {
      end_with(wire::close_with(1002));  // The stream has run out.
    }
    return answers_;
  }

 private:
  void read_frame(bytes& rest) {
    const unsigned first = rest.read<std::uint8_t>();
    const unsigned second = rest.read<std::uint8_t>();
    std::uint64_t size = second & 0x7f;
    const std::size_t width = size < 126 ? 0 : 2 + (6 * (size - 126));
    if (width != 0) size = rest.read_unsigned(width);
    const std::string key = rest.read_string(second >= 0x80 ? 4 : 0);

    const bool is_control = first >= wire::closing && first <= wire::pong && size < 126;
    const bool is_data = (first & 0x7f) <= 2 && ((first & 0x7f) == 0) == open_.has_value();
    if (key.empty() != (sender_ == side::server) || width != wire::shortest_width(size) || size >> 63 != 0 ||
        !(is_control || is_data)) {
      return end_with(wire::close_with(1002));
    }
    if (is_control) return read_control({first, wire::masked(rest.read_string(size), key)});

    if (!open_) open_ = {first | wire::end};
    if (open_->payload.size() + size > limit_) return end_with(wire::close_with(1009));
    const bool ends = (first & wire::end) != 0 && size <= rest.size();
    open_->payload += wire::masked(std::string(rest.view().substr(0, size)), key);
    if (open_->first_byte == wire::text && !wire::is_utf8(open_->payload, !ends)) {
      return end_with(wire::close_with(1007));
    }
    rest.skip(size);
    if (ends) answers_.push_back(*std::exchange(open_, std::nullopt));
  }

  void read_control(const wire::frame& control) {
    if (control.first_byte == wire::ping) answers_.push_back({wire::pong, control.payload});
    if (control.first_byte != wire::closing) return;
    if (control.payload.empty()) return end_with(control);
    const unsigned code =
        control.payload.size() > 1 ? bytes::copy_of(control.payload).peek<std::uint16_t>() : 0;
    const bool is_known = code >= 1000 && code <= 1014 && (code < 1004 || code > 1006);
    if (!is_known && (code < 3000 || code > 4999)) return end_with(wire::close_with(1002));
    end_with(wire::close_with(wire::is_utf8(control.payload.substr(2)) ? code : 1007));
  }

  void end_with(wire::frame last) {
    answers_.push_back(std::move(last));
    is_over_ = true;
  }

  side sender_;
  std::size_t limit_;
  wire::frames answers_;
  std::optional<wire::frame> open_;
  bool is_over_ = false;
};

/// Gives a client's frames one key, so that two runs send the same bytes.
struct fixed_key final : writer<chain> {
  void on_write(context& ctx, chain data) override {
    ctx.write(wire::encode(side::client, wire::decode(side::client, data.to_string())));
  }
};

results payloads_read_in_fragments(const pipeline_builder& build, std::string_view stream) {
  testing::embedded_channel peer(build);
  for (std::size_t at = 0; at < stream.size(); at += 7) peer.receive(stream.substr(at, 7));
  results payloads;
  std::string open;
  while (const std::optional<websocket::fragment> piece = peer.next_read<websocket::fragment>()) {
    check(!piece->is_text() || wire::is_utf8(piece->view()));
    open += piece->view();
    if (piece->is_last()) payloads.push_back(std::exchange(open, {}));
  }
  return payloads;
}

const target websocket_target([](input& in) {
  const side ours = in.ConsumeBool() ? side::server : side::client;
  const auto deflate = in.ConsumeBool() ? std::optional(websocket::deflate_parameters{
                                              .server_no_context_takeover = in.ConsumeBool(),
                                              .client_max_window_bits = in.ConsumeIntegralInRange(8, 15)})
                                        : std::nullopt;
  websocket::options options{.max_message = 200 + draw_limit(in), .max_decompressed = 1 << 16};
  if (in.ConsumeBool()) options.max_message -= 200;

  results payloads;
  const auto whole = decode_stream(in, [&](pipeline& p) {
    payloads.clear();
    if (ours == side::client) p.add(fixed_key());
    add_codec(p, ours, options, deflate).add([&](context& ctx, websocket::message message) {
      check(!message.is_text() || wire::is_utf8(message.view()));
      payloads.emplace_back(message.view());
      ctx.write(message);
      ctx.pass(std::move(message).data());
    });
  });
  if (!deflate) {
    check_equal({whole.sent},
                {wire::encode(ours, model(wire::other(ours), options.max_message).answers_to(whole.stream))});
  }

  // Fragments have no `max_message`, so they may go on where whole messages stop.
  options.read_fragments = true;
  results joined =
      payloads_read_in_fragments([&](pipeline& p) { add_codec(p, ours, options, deflate); }, whole.stream);
  if (whole.sent.ends_with(wire::encode(ours, {wire::close_with(1009)}))) joined.resize(payloads.size());
  check_equal(joined, payloads);
});

}  // namespace
}  // namespace sluice::fuzz::websocket_fuzz
