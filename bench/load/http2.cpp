#include "load/http2.hpp"

#include <cstdint>
#include <deque>
#include <stdexcept>
#include <utility>

#include "load/http2_frames.hpp"
#include "load/http2_headers.hpp"
#include "support/big_endian.hpp"

namespace bench::http2 {
namespace {

// Of the connection and of each stream. No body is as long, so only the connection's needs refilling.
constexpr std::uint32_t window = 1U << 30;
constexpr std::size_t setting_size = 6;

void append_setting(std::string& payload, std::uint16_t name, std::uint32_t value) {
  append_u16(payload, name);
  append_u32(payload, value);
}

void require_no_error(std::uint32_t code) {
  if (code == NGHTTP2_NO_ERROR) return;
  throw std::runtime_error(std::string("the server reported ") + nghttp2_http2_strerror(code));
}

class get_conversation final : public conversation {
 public:
  explicit get_conversation(std::shared_ptr<const resource> wanted)
      : wanted_(std::move(wanted)), encoder_(wanted_->scheme, wanted_->path), due_(client_preface) {
    std::string settings;
    append_setting(settings, NGHTTP2_SETTINGS_ENABLE_PUSH, 0);
    append_setting(settings, NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, window);
    frame{.type = frame_type::settings, .payload = settings}.append_to(due_);
    grant(window - NGHTTP2_INITIAL_CONNECTION_WINDOW_SIZE);
  }

  std::string_view next_requests(std::size_t count) override {
    held_requests_ += count;
    requests_.clear();
    append_due(requests_);
    return requests_;
  }

  std::size_t check_replies(std::string_view received) override {
    while (const std::optional<frame> next = reader_.next(received)) take(*next);
    for (; !streams_.empty() && streams_.front().is_closed; first_stream_ += 2) streams_.pop_front();
    if (consumed_ >= window / 2) grant(std::exchange(consumed_, 0));
    return std::exchange(replies_, 0);
  }

  void append_due(std::string& output) override {
    output += due_;
    due_.clear();
    for (; held_requests_ > 0 && open_streams_ < max_streams_ && !going_away_; --held_requests_) {
      frame{frame_type::headers, flag::end_stream | flag::end_headers, next_stream(), encoder_.next_block()}
          .append_to(output);
      streams_.push_back({.awaited_body = wanted_->body});
      ++open_streams_;
    }
  }

  bool is_spent() const override { return going_away_ && open_streams_ == 0; }

 private:
  struct stream {
    std::string_view awaited_body;
    bool has_head = false;
    bool is_closed = false;
  };

  void take(const frame& next) {
    require(unfinished_headers_.has_value() == (next.type == frame_type::continuation),
            "broke up a header block wrongly");
    switch (next.type) {
      case frame_type::data: return take_data(next);
      case frame_type::headers: return take_headers(next);
      case frame_type::continuation: return take_continuation(next);
      case frame_type::settings: return take_settings(next);
      case frame_type::ping: return acknowledge(next, next.payload);
      case frame_type::reset: return take_reset(next);
      case frame_type::go_away: return take_go_away(next);
      case frame_type::push_promise: return require(false, "pushed, which the load forbids");
      default: return;  // Requests have no bodies, so the server's windows do not matter.
    }
  }

  void take_data(const frame& data) {
    stream& answered = open_stream(data.stream);
    const std::string_view piece = data.content();
    require(answered.has_head && answered.awaited_body.starts_with(piece), "sent a wrong body");
    answered.awaited_body.remove_prefix(piece.size());
    consumed_ += static_cast<std::uint32_t>(data.payload.size());
    if (data.has(flag::end_stream)) finish(answered);
  }

  void take_headers(const frame& headers) {
    if (headers.has(flag::end_headers)) return take_block(headers, headers.content());
    unfinished_headers_ = {headers.type, headers.flags, headers.stream};
    unfinished_block_ = headers.content();
  }

  void take_continuation(const frame& more) {
    require(more.stream == unfinished_headers_->stream, "broke up a header block wrongly");
    unfinished_block_ += more.payload;
    if (more.has(flag::end_headers)) take_block(*std::exchange(unfinished_headers_, {}), unfinished_block_);
  }

  void take_block(const frame& headers, std::string_view block) {
    stream& answered = open_stream(headers.stream);
    const response_fields& fields = decoder_.decode(block);
    if (answered.has_head) {
      require(fields.status.empty() && headers.has(flag::end_stream), "sent a second head");
    } else if (!fields.status.starts_with('1')) {
      check_head(fields);
      answered.has_head = true;
    }
    if (headers.has(flag::end_stream)) finish(answered);
  }

  void check_head(const response_fields& fields) const {
    require(fields.status == "200", "sent a status other than 200");
    require(fields.is_plain_text, "sent a type other than text/plain");
    require(fields.has_date, "sent no Date");
    require(fields.content_length ? fields.content_length == wanted_->body.size() : !wanted_->declares_length,
            "did not declare the right length");
  }

  void take_settings(const frame& settings) {
    if (settings.has(flag::acknowledgement)) return;
    if (!std::exchange(has_settings_, true)) max_streams_ = SIZE_MAX;
    for (std::size_t offset = 0; offset < settings.payload.size(); offset += setting_size) {
      const std::uint32_t name = settings.number_at(offset) >> 16;
      const std::uint32_t value = settings.number_at(offset + 2);
      if (name == NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS) max_streams_ = value;
      if (name == NGHTTP2_SETTINGS_HEADER_TABLE_SIZE) encoder_.limit_table(value);
    }
    acknowledge(settings, {});
  }

  void take_reset(const frame& reset) {
    const std::uint32_t code = reset.number_at(0);
    stream* const unfinished = find_open(reset.stream);
    if (unfinished == nullptr) return;
    if (code == NGHTTP2_REFUSED_STREAM) return ask_again(*unfinished);
    require_no_error(code);
    require(false, "cut a response short");
  }

  void take_go_away(const frame& notice) {
    require_no_error(notice.number_at(4));
    going_away_ = true;
    const std::uint32_t last_served = notice.number_at(0) & INT32_MAX;
    for (std::uint32_t id = first_stream_; id < next_stream(); id += 2) {
      if (stream* const unserved = find_open(id); unserved && id > last_served) ask_again(*unserved);
    }
  }

  void finish(stream& answered) {
    require(answered.has_head && answered.awaited_body.empty(), "cut a response short");
    close(answered);
    ++replies_;
  }

  void ask_again(stream& refused) {
    close(refused);
    ++held_requests_;
  }

  void close(stream& ended) {
    ended.is_closed = true;
    --open_streams_;
  }

  stream* find_open(std::uint32_t id) {
    if (id % 2 == 0 || id < first_stream_ || id >= next_stream()) return nullptr;
    stream& found = streams_[(id - first_stream_) / 2];
    return found.is_closed ? nullptr : &found;
  }

  stream& open_stream(std::uint32_t id) {
    stream* const found = find_open(id);
    require(found != nullptr, "answered on a stream that is not open");
    return *found;
  }

  std::uint32_t next_stream() const {
    return first_stream_ + 2 * static_cast<std::uint32_t>(streams_.size());
  }

  void acknowledge(const frame& asking, std::string_view payload) {
    if (!asking.has(flag::acknowledgement))
      frame{asking.type, flag::acknowledgement, 0, payload}.append_to(due_);
  }

  void grant(std::uint32_t size) {
    std::string increment;
    append_u32(increment, size);
    frame{.type = frame_type::window_update, .payload = increment}.append_to(due_);
  }

  std::shared_ptr<const resource> wanted_;
  request_encoder encoder_;
  response_decoder decoder_;
  frame_reader reader_;
  std::optional<frame> unfinished_headers_;
  std::string unfinished_block_;

  std::deque<stream> streams_;  // From the oldest that is open, with none left out.
  std::uint32_t first_stream_ = 1;
  std::size_t open_streams_ = 0;
  std::size_t max_streams_ = 0;  // Requests wait for the server's settings.
  bool has_settings_ = false;
  bool going_away_ = false;

  std::string due_;
  std::string requests_;
  std::size_t held_requests_ = 0;
  std::size_t replies_ = 0;
  std::uint32_t consumed_ = 0;  // Of the connection's window.
};

}  // namespace

protocol repeated_get(resource wanted) {
  return [shared = std::make_shared<const resource>(std::move(wanted))] {
    return std::make_unique<get_conversation>(shared);
  };
}

}  // namespace bench::http2
