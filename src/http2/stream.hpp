#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include <sluice/buffer/pooled_memory.hpp>
#include <sluice/channel/channel_driver.hpp>
#include <sluice/http/versions.hpp>

#include "http2/connection.hpp"
#include "http2/wait_clock.hpp"

namespace sluice::http2::detail {

/// Joins a stream of nghttp2 to a channel, which owns it. It is over when nghttp2 no longer refers to it, and
/// its channel closes only then. One whose messages are both whole may have no channel, and ends with that.
class stream : public channel_driver, public pooled {
 public:
  ~stream() override;

  /// 0 until a client has written its request.
  std::int32_t id() const noexcept { return id_; }
  const sluice::channel& channel() const noexcept { return link_.channel(); }

  // Input (stream_input.cpp).

  virtual void receive_fields(incoming_fields& block, bool ends_stream) = 0;
  void receive(bytes piece);
  void receive_end(http::headers trailers);

  // Output (stream_output.cpp).

  /// Moves the payload of a DATA frame.
  void frame_body(chain& output, std::size_t size);
  void note_end_sent();

  /// Whether a DATA frame waits, though maybe only one that ends the stream.
  bool has_frame() const noexcept;

  // Its end (stream_life.cpp).

  /// For one that gets no channel.
  static void keep_until_over(std::unique_ptr<stream> whole) noexcept {
    whole.release()->owns_itself_ = true;
  }

  /// Both messages are complete.
  void finish();

  /// The peer knows already.
  void cut(const error& cause);

  /// The peer is told, if it can still be.
  void abandon(const error& cause, reset_code code = reset_code::cancel);
  void forget_connection() noexcept { connection_ = nullptr; }

  /// Among its connection's streams.
  std::size_t place = 0;

 protected:
  /// So much may wait here whatever the window is, so there is always a frame whose going asks for more.
  static constexpr std::size_t least_room = std::size_t{16} << 10;

  enum class input : std::uint8_t { head, body, complete };

  enum class output : std::uint8_t {
    head,
    body,
    dropped_body,  ///< As for HEAD.
    last_bytes,    ///< The end has been written, behind bytes that are still in the channel's queue.
    complete,      ///< What is left of it is here.
  };

  stream(connection& owner, side ours, std::int32_t id);

  /// It has one at least until it is over.
  bool has_owner() const noexcept { return connection_ != nullptr; }
  connection& owner() const noexcept { return *connection_; }
  bool is_over() const noexcept { return is_over_; }
  bool awaits_input() const noexcept { return input_ != input::complete && is_receiving_ && !held_; }
  bool awaits_window() const noexcept;
  bool has_received_body() const noexcept { return has_received_body_; }

  template <class Message>
  void pass(Message&& message) {
    link_.receive(std::forward<Message>(message));
    link_.end_batch();
  }

  /// Keeps the input until `begin_tunnel`, and drops it if that never comes.
  void hold_input();
  void begin_tunnel();

  nghttp2_data_provider body_provider() noexcept;
  void require_no_head(std::string_view doing) const;

  /// For a head that is followed by a body, which `end_body` ends.
  void begin_body(const http::body_plan& plan);
  void end_body(http::headers trailers);

  /// For a head that came with its body, and maybe with more. A small one does not wait in the channel.
  static bool is_small(const bytes& body, const source* rest, const http::headers& trailers) noexcept {
    return rest == nullptr && trailers.empty() && body.size() <= least_room;
  }
  void write_body(bytes&& body, source* rest, http::headers&& trailers);

  /// For the messages that follow a head.
  bool intercept_body(const any_message& message);

  /// The first bytes of a body that is not small have been taken.
  virtual void on_bulk() {}

  /// The channel is closing, and the stream is about to be reset unless it is over.
  virtual void on_closed() noexcept = 0;

  driver_link link_;
  wait_clock input_clock_;
  wait_clock output_clock_;
  std::uint64_t head_is_sent_by_ = 0;  ///< A round of the connection's, since a reset would overtake it.
  std::int32_t id_;
  input input_ = input::head;
  output output_ = output::head;
  bool is_tunnel_ = false;
  bool has_body_end_ = false;  ///< Whether the handlers expect one.

 private:
  /// What has come during a pause.
  struct backlog {
    chain body;
    std::optional<http::headers> trailers;
    std::optional<result<void>> outcome;
    bool awaits_tunnel = false;
  };

  driver_traits traits() const final { return {.closes_later = true}; }
  void start(driver_link link) final { link_ = std::move(link); }
  void set_receiving(bool on) noexcept final;
  void send_fin() noexcept final;
  std::size_t send(const chain& data) final;
  std::size_t unacknowledged() const noexcept final;
  bool is_busy() const noexcept final { return !is_tunnel_ && id_ != 0; }
  void close(bool with_reset) noexcept final;

  void deliver(bytes piece);
  void deliver_end(http::headers trailers);
  void deliver_soon() noexcept;
  void deliver_held();
  void grant_window();
  void grow_window();

  std::size_t room() const noexcept;
  void write_in_parts(bytes&& body, source* rest, http::headers&& trailers);
  void take_body(chain&& piece);
  void wake_provider();
  int plan_frame(std::size_t most, std::uint32_t& flags);

  bool has_sent_end() const noexcept;
  reset_code code_for_close() const;
  void reset(reset_code code) noexcept;
  void leave_protocol() noexcept;
  void end(const result<void>& outcome);
  void conclude(const result<void>& outcome);

  connection* connection_;
  std::unique_ptr<backlog> held_;
  std::uint32_t window_growth_ = 0;
  std::uint32_t ungranted_ = 0;  // Delivered since the last WINDOW_UPDATE.
  std::uint32_t unpaused_ = 0;   // Delivered since the last pause or growth.

  chain unframed_;
  std::unique_ptr<http::headers> trailers_;
  http::length_check length_;

  const side side_;
  bool is_receiving_ = false;
  bool has_received_body_ = false;
  bool is_delivery_due_ = false;
  bool is_bulk_ = false;
  bool is_provider_asleep_ = false;
  bool wants_room_ = false;
  bool stops_input_ = false;
  bool is_over_ = false;
  bool is_closed_ = false;
  bool owns_itself_ = false;
};

}  // namespace sluice::http2::detail
