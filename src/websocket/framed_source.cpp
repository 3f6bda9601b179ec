#include "websocket/framed_source.hpp"

#include <utility>

namespace sluice::websocket::detail {

bool control_lane::offer(opcode code, const bytes& payload) {
  const std::scoped_lock lock(mutex_);
  if (sources_ != 0) (code == opcode::ping ? ping_ : pong_) = payload.share();
  return sources_ != 0;
}

void control_lane::begin_source() {
  const std::scoped_lock lock(mutex_);
  ++sources_;
}

buffer control_lane::take(side sender, bool is_last_call) {
  const std::scoped_lock lock(mutex_);
  if (is_last_call) --sources_;
  buffer frames;
  if (ping_) append_frame(frames, sender, {opcode::ping}, std::exchange(ping_, std::nullopt)->view());
  if (pong_) append_frame(frames, sender, {opcode::pong}, std::exchange(pong_, std::nullopt)->view());
  return frames;
}

framed_source::framed_source(side sender, source content, std::shared_ptr<control_lane> lane)
    : content_(std::move(content)), lane_(std::move(lane)), sender_(sender) {
  lane_->begin_source();
}

bytes framed_source::operator()(std::size_t most) {
  if (!lane_) return {};
  // With its header, a piece should still fit the size of block that was asked for.
  const bytes piece = content_.read(most > 2 * longest_header ? most - longest_header : most);
  const frame_type type{.code = std::exchange(next_code_, opcode::continuation), .is_final = piece.empty()};
  buffer frames = lane_->take(sender_, type.is_final);
  append_frame(frames, sender_, type, piece.view());
  if (type.is_final) lane_.reset();
  return frames;
}

}  // namespace sluice::websocket::detail
