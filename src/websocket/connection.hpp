#pragma once

#include <cstdint>
#include <optional>

#include <sluice/websocket/control.hpp>

#include "websocket/frame_reader.hpp"
#include "websocket/heartbeat.hpp"
#include "websocket/message_writer.hpp"

namespace sluice::websocket::detail {

/// One connection: it drives the reader, answers control frames, and sees to the way in which it ends.
class connection {
 public:
  connection(side ours, const options& settings, const std::optional<deflate_parameters>& deflate);

  message_writer& writer() noexcept { return writer_; }

  std::size_t partial_input() const noexcept { return reader_.partial_input(); }

  void watch_peer(context& ctx);
  void read(context& ctx, bytes input);
  void read_end(context& ctx);

  void write_ping(context& ctx, const ping& question);
  void write_owed_pong(context& ctx);
  void flush(context& ctx);

  void note_shutdown() noexcept { is_going_away_ = true; }
  void close_with(context& ctx, const close& farewell);
  void write_close(context& ctx);

 private:
  void read_frames(context& ctx, bytes& input);
  void obey(context& ctx, control_frame frame);
  bool has_room_for_pong(const context& ctx);
  void look_at_peer(context& ctx);
  void stop_reading() noexcept;
  void fail(context& ctx, std::uint16_t code, const error& failure);

  message_writer writer_;
  frame_reader reader_;
  heartbeat heartbeat_;
  std::optional<bytes> owed_pong_;
  std::optional<bytes> chosen_close_;  ///< The payload of the `close` that a handler has written.
  std::uint64_t sent_at_last_pong_ = 0;
  std::optional<std::uint16_t> peers_code_;
  std::optional<std::uint16_t> failure_code_;
  bool is_reading_ = false;
  bool input_is_over_ = false;
  bool is_going_away_ = false;
};

}  // namespace sluice::websocket::detail
