#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include <sluice/channel/context.hpp>

#include "websocket/frame.hpp"

namespace sluice::websocket::detail {

class control_lane;

/// Sends frames in order. The small ones that answer one read are laid side by side and go as one write,
/// which costs far less than a write for each.
class frame_writer {
 public:
  explicit frame_writer(side sender) noexcept : sender_(sender) {}

  side sender() const noexcept { return sender_; }
  bool holds_frames() const noexcept { return !batch_.empty(); }

  void begin_batch(std::size_t size_of_read) noexcept;
  void end_batch(context& ctx);
  void flush(context& ctx);

  void write(context& ctx, frame_type type, chain payload);

  // Two shorter ways. They return false if the frame has to take a longer one.

  bool add_to_batch(context& ctx, frame_type type, std::string_view payload);

  [[gnu::always_inline]] bool add_short_to_batch(frame_type type, std::string_view payload) {
    if (payload.size() > longest_short_payload || batch_.room() < 2 * longest_short_frame ||
        sender_ != side::server) [[unlikely]] {
      return false;
    }
    char* const start = batch_.prepare(0).data();
    batch_.commit(shortest_header + payload.size());
    copy_masked(put_header(start, type, payload.size()), payload, 0);
    return true;
  }

  /// For a frame that was made elsewhere.
  void write_whole(context& ctx, const bytes& frame);

  /// Sends it as one binary message. Later frames wait behind it.
  void write_source(context& ctx, source content);

  /// Has a ping or a pong sent between the frames of the source that is under way, if there is one.
  bool put_into_source(opcode code, const bytes& payload);

 private:
  static constexpr std::size_t longest_short_frame = longest_header + longest_short_payload;

  /// It is there only during a read. It then has room for a pong, for which a flush ahead of it could let
  /// handlers write out of turn.
  buffer batch_;
  std::shared_ptr<control_lane> lane_;
  std::uint32_t batch_size_ = 0;  ///< Zero outside a read.
  side sender_;
};

}  // namespace sluice::websocket::detail
