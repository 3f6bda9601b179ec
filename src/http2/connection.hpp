#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <vector>

#include "http2/incoming_fields.hpp"
#include "http2/library.hpp"
#include "http2/outgoing_fields.hpp"

namespace sluice::http2::detail {

class stream;

/// What a `codec` is and does on either side.
///
/// The streams' handlers run inside nghttp2's callbacks. What they write is only queued there, and is framed
/// after the read or at the end of the turn. No stream that has a channel is destroyed while a handler runs.
class connection {
 public:
  connection(const connection&) = delete;
  connection& operator=(const connection&) = delete;
  virtual ~connection() = default;

  static connection& of(codec& handler) noexcept { return *handler.connection_; }

  // Input (connection_input.cpp).

  void attach(context& ctx);
  void read(bytes input);

  // Output (connection_output.cpp).

  /// Call it after anything that may have queued a frame.
  void send_soon() {
    if (!std::exchange(is_send_due_, true)) ctx_->flush_soon();
  }
  void send();

  // The life cycle (connection_life.cpp).

  virtual void start() = 0;
  virtual void end_input() = 0;
  virtual void go_away() { stop_taking_streams(NGHTTP2_NO_ERROR); }
  void drain();
  void ping(promise<duration> answered);
  void note_error(const error& failure);

  /// Sends the last GOAWAY. The connection closes once no stream is open.
  void stop_taking_streams(std::uint32_t code, std::string_view reason = {});

  /// For a close or a failure: sends what is ready, cuts the streams, and lets `end` go on.
  void close(output_mark end);
  void detach();

  bool has_ended() const noexcept { return state_ == state::ended; }

  // For the streams.

  nghttp2_session* session() const noexcept { return session_.get(); }
  const options& limits() const noexcept { return limits_; }
  outgoing_fields& fields() noexcept { return outgoing_; }

  /// No exception may pass through nghttp2.
  template <class Step>
  static int guarded(void* listener, Step step) noexcept {
    connection& self = *static_cast<connection*>(listener);
    try {
      return step(self);
    } catch (...) {
      self.note_error(error::from_current_exception("HTTP/2"));
      return NGHTTP2_ERR_CALLBACK_FAILURE;
    }
  }

  /// It is one of them from its making to its end, and open until its part in the protocol is over.
  void add(stream& added);
  void remove(stream& removed) noexcept;
  void note_over();

  /// The body bytes that streams have taken from their channels, and that are not framed.
  std::size_t unframed = 0;

  /// Those that have been.
  std::uint64_t framed = 0;

  /// How often nghttp2's queue of heads and control frames has been emptied.
  std::uint64_t rounds = 0;

  /// What is left of `options::window_reserve`.
  std::size_t window_reserve;

  /// Whether any stream has ever wanted `note_end_sent`.
  bool has_unwanted_input = false;

 protected:
  connection(side ours, const options& limits, std::size_t max_head);

  context& ctx() const noexcept { return *ctx_; }
  incoming_fields& incoming() noexcept { return incoming_; }
  std::size_t open_streams() const noexcept { return open_streams_; }
  bool is_open() const noexcept { return state_ == state::open; }
  bool takes_streams() const noexcept { return is_open() && !last_accepted_; }
  bool has_accepted(std::int32_t id) const noexcept { return !last_accepted_ || id <= *last_accepted_; }
  bool is_draining_server() const noexcept { return is_draining_server_; }
  bool has_peers_settings() const noexcept { return has_peers_settings_; }
  bool is_amid_fields() const noexcept { return amid_fields_of_ != 0; }
  std::uint64_t reads() const noexcept { return reads_; }

  /// `visit` may open streams, and end any. One with no channel leaves at once, and the last takes its place.
  template <class Visit>
  void for_each_stream(Visit visit) {
    for (std::size_t index = 0; index < streams_.size();) {
      const std::size_t count = streams_.size();
      visit(*streams_[index]);
      if (streams_.size() >= count) ++index;
    }
  }

  /// Sends GOAWAY, cuts the streams and closes.
  void terminate(std::uint32_t code, std::string_view reason);

  /// The peer's FIN has come, so it closes once the streams that can still finish have.
  void outlast_input();
  void cut_streams();
  void abort(const error& cause);

  /// Returns its number.
  std::uint64_t queue_ping();

  /// A block of fields is whole, for a stream that has no object.
  virtual void on_new_stream(std::int32_t /*id*/, bool /*ends_stream*/) {}

  /// The peer has reset a stream, or has made us.
  virtual void on_peers_reset() {}
  virtual void on_stream_over() = 0;

  /// SETTINGS or GOAWAY has come, or the connection is ending.
  virtual void on_terms_changed() {}
  virtual void on_goaway_sent() {}
  virtual void on_ping_answered(std::uint64_t /*number*/) {}

 private:
  enum class state : std::uint8_t {
    open,
    broken,   ///< It reads no more, and has its GOAWAY to send.
    closing,  ///< It sends what it can, for the last time.
    ended,
  };

  struct sent_ping {
    std::uint64_t number;
    time_point sent_at;
    promise<duration> answered;
  };

  static const nghttp2_session_callbacks& callbacks();
  static void add_output_callbacks(nghttp2_session_callbacks* all);

  stream* find(std::int32_t id) const noexcept {
    return static_cast<stream*>(nghttp2_session_get_stream_user_data(session(), id));
  }

  int on_field(std::int32_t id, std::string_view name, std::string_view value);
  void on_frame(const nghttp2_frame& frame);
  void on_control_frame(const nghttp2_frame& frame);
  void on_goaway(const nghttp2_goaway& frame);
  void on_data(std::int32_t id, std::string_view data);
  void on_stream_closed(std::int32_t id, std::uint32_t code);
  void refuse_input(int problem);

  void frame_output(std::size_t most);
  int on_data_framed(std::string_view header, stream& source, std::size_t size);
  void on_frame_sent(const nghttp2_frame& frame);
  bool is_finished() const noexcept;

  void linger();
  void finish_close();
  void answer_ping(std::uint64_t number);
  void watch_pings();
  void note_goaway(std::uint32_t code, std::string_view reason);
  error end_cause() const;

  const side side_;
  const options limits_;
  const std::size_t max_head_;
  context* ctx_ = nullptr;
  owned<nghttp2_session> session_;
  std::vector<stream*> streams_;
  std::size_t open_streams_ = 0;

  bytes input_;
  incoming_fields incoming_;
  std::int32_t amid_fields_of_ = 0;  // The stream whose block of fields has begun, if any.
  std::uint64_t reads_ = 0;

  chain output_;
  std::size_t most_output_ = 0;
  outgoing_fields outgoing_;

  std::list<sent_ping> pings_;
  std::uint64_t last_ping_ = 0;
  timer ping_alarm_;
  work_token work_;
  std::optional<output_mark> end_of_output_;
  std::optional<error> cause_;
  std::optional<std::int32_t> last_accepted_;
  std::int32_t last_sent_request_ = 0;
  state state_ = state::open;
  bool is_in_library_ = false;
  bool is_send_due_ = false;
  bool has_peers_settings_ = false;
  bool has_input_ended_ = false;
  bool is_draining_server_ = false;
  bool has_drained_streams_ = false;
};

}  // namespace sluice::http2::detail
