// A server's codec under a script of frames, mostly well formed, and of what its handlers do and when.

#include <nghttp2/nghttp2.h>

#include <map>

#include <sluice/http2.hpp>
#include <sluice/testing/embedded_channel.hpp>

#include "harness.hpp"

namespace sluice::fuzz {
namespace {

using namespace std::chrono_literals;

std::string big_endian(std::size_t number, unsigned size = 4) {
  std::string text;
  while (size-- != 0) text += static_cast<char>(number >> (8 * size));
  return text;
}

std::string frame(unsigned type, unsigned flags, unsigned id, const std::string& payload = {}) {
  return big_endian(payload.size(), 3) + big_endian(type, 1) + big_endian(flags, 1) + big_endian(id) +
         payload;
}

std::string field(const std::string& name, const std::string& value) {
  return '\0' + big_endian(name.size(), 1) + name + big_endian(value.size(), 1) + value;
}

/// A part of a body in which a lost, doubled or misplaced piece shows.
std::string pattern(std::size_t offset, std::size_t size) {
  constexpr std::size_t period = 251;
  std::string text;
  for (std::size_t index = 0; index < std::min(size, period); ++index)
    text += static_cast<char>((offset + index) % period);
  while (text.size() < size) text.append(text, 0, size - text.size());
  return text;
}

/// One direction of a stream.
struct body {
  std::string next(std::size_t size) { return pattern(std::exchange(sent, sent + size), size); }

  void arrive(std::string_view piece) {
    check(piece == pattern(arrived, piece.size()));
    arrived += piece.size();
    check(arrived <= sent);
  }

  void check_whole() const { check(is_ended && arrived == sent); }

  std::size_t sent = 0;
  std::size_t arrived = 0;
  bool is_ended = false;
};

struct stream_model {
  body request;
  body response;
  channel own;
  read_pause pause;
  bool is_tunnel = false;
  bool has_head = false;
  bool is_refused = false;  ///< The codec answers it, or the body is dropped.
};

class script {
 public:
  explicit script(input& in) : in_(in) {}

  void run() {
    wire_ =
        NGHTTP2_CLIENT_MAGIC + window_setting() + (in_.ConsumeBool() ? frame(NGHTTP2_SETTINGS, 1, 0) : "");
    for (unsigned steps = 0; steps < 200 && in_.remaining_bytes() != 0; ++steps) step();
    send(wire_.size());
    peer_.set_peer_reading(true);
    in_.ConsumeBool() ? peer_.receive_reset() : peer_.receive_fin();
    for (auto& [id, each] : streams_) each.pause.release();
    peer_.advance(10min);
    check_output();
    check(peer_.channel().state() == channel_state::closed);
    for (const channel& each : opened_) check(each.state() == channel_state::closed);
  }

 private:
  struct stream_handler : reader<http::request_head, bytes, http::body_end>, observer<http::request_failed> {
    explicit stream_handler(script& running) : owner(&running) {}

    void on_read(context& ctx, http::request_head head) override {
      const std::optional<std::string_view> id = head.headers.find("id");
      if (!id || owner->has_raw_input_) return ctx.abort();
      model = &owner->streams_.at(static_cast<unsigned>(std::stoul(std::string(*id))));
      check(!std::exchange(model->own, ctx.channel()));
      model->is_refused = head.method() == "HEAD";
      owner->act_on(*model);
    }
    void on_read(context& /*ctx*/, bytes piece) override {
      check(model != nullptr && !model->pause);
      if (!owner->has_raw_input_) model->request.arrive(piece.view());
      owner->act_on(*model);
    }
    void on_read(context& ctx, http::body_end /*end*/) override { on_input_closed(ctx); }
    void on_input_closed(context& /*ctx*/) override {
      if (!owner->has_raw_input_ && !model->is_refused) model->request.check_whole();
      owner->act_on(*model);
      model->response.is_ended |= model->is_tunnel;  // The channel closes now.
    }
    void on_event(context& /*ctx*/, const http::request_failed& /*failure*/) override {
      if (model != nullptr) model->is_refused = true;
    }
    void on_inactive(context& /*ctx*/) override { owner->act_on(owner->any_stream()); }

    script* owner;
    stream_model* model = nullptr;
  };

  unsigned below(unsigned count) { return in_.ConsumeIntegralInRange(0U, count - 1); }
  std::size_t any_size() { return in_.PickValueInArray<std::size_t>({1, 0, 3, 40, 1000, 16'384, 70'000}); }
  unsigned any_id() { return 1 + 2 * below(last_id_ / 2 + 1); }
  stream_model& any_stream() { return streams_[any_id()]; }
  std::string window_setting() {
    return frame(NGHTTP2_SETTINGS, 0, 0, big_endian(4, 2) + big_endian(any_size()));
  }

  void step() {
    switch (below(16)) {
      case 0:
      case 1: return add_request();
      case 2:
      case 3: return add_body();
      case 4:
        wire_ +=
            frame(NGHTTP2_WINDOW_UPDATE, 0, in_.ConsumeBool() ? any_id() : 0, big_endian(1 + any_size()));
        return;
      case 5:
        wire_ += in_.ConsumeBool() ? window_setting()
                                   : frame(NGHTTP2_PING, below(2), 0, "\1" + std::string(7, '\0'));
        return;
      case 6: wire_ += frame(NGHTTP2_RST_STREAM, 0, any_id(), big_endian(below(16))); return;
      case 7:
        return in_.ConsumeBool() ? peer_.advance(below(100) * 1s) : peer_.set_peer_reading(in_.ConsumeBool());
      case 8: return below(4) == 3 ? add_raw_frame() : send(std::min(wire_.size(), any_size()));
      case 9:
      case 10:
      case 11: return act_on(any_stream());
      default: return send(wire_.size());
    }
  }

  void add_request() {
    const unsigned id = last_id_ += last_id_ == 0 ? 1 : 2;
    const std::string method = in_.PickValueInArray({"POST", "GET", "HEAD", "CONNECT"});
    stream_model& model = streams_[id];
    model.is_tunnel = method == "CONNECT";
    model.request.is_ended = below(3) == 2;
    std::string block = field(":method", method) + field(":authority", "a:1");
    if (!model.is_tunnel) block += field(":scheme", "http") + field(":path", "/");
    block += field("id", std::to_string(id));
    if (in_.ConsumeBool()) {
      const char* const name =
          in_.PickValueInArray({"expect", "content-length", "cookie", "priority", "host", "x"});
      block += field(name, in_.ConsumeBool() ? "100-continue" : in_.ConsumeRandomLengthString(100));
    }
    wire_ += frame(NGHTTP2_HEADERS, model.request.is_ended ? 5 : 4, id, block);
  }

  void add_body() {
    const unsigned id = any_id();
    body& request = streams_[id].request;
    if (request.is_ended || last_id_ == 0) return;
    const unsigned form = below(4);
    request.is_ended = form >= 2;
    if (form == 3)
      return (void)wire_.append(frame(NGHTTP2_HEADERS, 5, id, field("t", std::string(below(127), 'v'))));
    const std::string piece = request.next(std::min<std::size_t>(any_size(), 16'000));
    wire_ += form == 1 ? frame(NGHTTP2_DATA, NGHTTP2_FLAG_PADDED, id, '\2' + piece + "  ")
                       : frame(NGHTTP2_DATA, form / 2, id, piece);
  }

  /// After one of these, the model no longer knows what the client has said.
  void add_raw_frame() {
    has_raw_input_ = true;
    const unsigned type = below(17);
    const unsigned flags = below(64);
    const unsigned id = below(last_id_ + 3);
    wire_ += frame(type, flags, id, in_.ConsumeRandomLengthString(200));
  }

  void send(std::size_t size) {
    if (size != 0) peer_.receive(wire_.substr(0, size));
    wire_.erase(0, size);
  }

  /// From inside a handler's call, or later.
  void act_on(stream_model& model) {
    if (!model.own) return;
    const channel& own = model.own;
    switch (below(24)) {
      case 1:
      case 2:
      case 3: return write_piece(model);
      case 4:
      case 5: return write_end(model);
      case 6:
      case 7:
        model.pause = model.pause || in_.remaining_bytes() == 0 ? read_pause() : own.pause_reading();
        return;
      case 8: return own.write(http::go_ahead{0});
      case 9:
        return in_.ConsumeBool() ? own.abort()
                                 : own.fail(http2::reset_error(static_cast<http2::reset_code>(below(14))));
      case 10:
        return model.response.is_ended |= model.is_tunnel,
               in_.ConsumeBool() ? own.close() : own.shutdown_output();
      case 11: return act_on(any_stream());
      case 12: return act_on_connection();
      default: return;
    }
  }

  void act_on_connection() {
    switch (below(6)) {
      case 0: return http2::go_away(peer_.channel());
      case 1: return http2::ping(peer_.channel()).on_complete([](const result<duration>& /*ignored*/) {});
      case 2: return peer_.channel().flush();
      case 3: return peer_.channel().close();
      case 4: return peer_.channel().fail(error(errc::aborted, "fuzz"));
      default: return peer_.channel().abort();
    }
  }

  static bool takes_writes(const stream_model& model) {
    return model.own.is_open() && !model.response.is_ended;
  }

  void write_piece(stream_model& model) {
    if (!takes_writes(model)) return;
    if (!std::exchange(model.has_head, true)) model.own.write(http::response_head{.has_body = true});
    bytes piece = bytes::wrap(model.response.next(any_size()));
    if (in_.ConsumeBool()) return model.own.write(std::move(piece));
    model.own.write(source(
        [piece = std::move(piece)](std::size_t /*most*/) mutable { return std::exchange(piece, {}); }));
  }

  void write_end(stream_model& model) {
    if (!takes_writes(model) || model.is_tunnel) return;
    model.response.is_ended = true;
    const http::headers trailers = in_.ConsumeBool() ? http::headers{{"t", "v"}} : http::headers();
    if (std::exchange(model.has_head, true)) return model.own.write(http::body_end{trailers});
    http::response whole(200, "", model.response.next(any_size()));
    if (in_.ConsumeBool()) whole.headers.add("Connection", "close");
    whole.trailers = trailers;
    model.own.write(std::move(whole));
  }

  /// No body has a hole, and only a whole one ends.
  void check_output() {
    for (bytes output = bytes::wrap(peer_.sent()); !output.empty();) {
      const auto size_and_type = output.read<std::uint32_t>();
      const auto flags = output.read<std::uint8_t>();
      stream_model& model = streams_[output.read<std::uint32_t>()];
      const bytes payload = output.take(size_and_type >> 8);
      const unsigned type = size_and_type & 0xff;
      if (has_raw_input_ || !model.has_head || model.is_refused || type > NGHTTP2_HEADERS) continue;
      if (type == NGHTTP2_DATA) model.response.arrive(payload.view());
      if ((flags & NGHTTP2_FLAG_END_STREAM) != 0) model.response.check_whole();
    }
  }

  void build(pipeline& connection) {
    const auto for_streams = [this](pipeline& p) {
      opened_.push_back(p.add(stream_handler(*this)).channel());
    };
    const http::server_options limits{.max_head = in_.ConsumeBool() ? 300U : 4000U};
    const http2::options multiplexing{.max_streams = 2 + below(8),
                                      .initial_window = 1 + any_size(),
                                      .max_queued_frames = 20,
                                      .reset_burst = 5};
    connection.add(http2::server_codec(for_streams, limits, multiplexing));
  }

  input& in_;
  std::map<unsigned, stream_model> streams_;
  std::vector<channel> opened_;
  std::string wire_;
  unsigned last_id_ = 0;
  bool has_raw_input_ = false;
  testing::embedded_channel peer_{[this](pipeline& p) { build(p); }};
};

const target http2_server_target([](input& in) { script(in).run(); });

}  // namespace
}  // namespace sluice::fuzz
