#include "websocket/frame_writer.hpp"

#include <algorithm>

#include "websocket/framed_source.hpp"

namespace sluice::websocket::detail {
namespace {

constexpr std::size_t smallest_batch = 4 * 1024;

/// A batch does not count towards the water marks, so it stays below them.
constexpr std::size_t largest_batch = 32 * 1024;

}  // namespace

void frame_writer::begin_batch(std::size_t size_of_read) noexcept {
  // Answers tend to be about as long as what they answer.
  batch_size_ = static_cast<std::uint32_t>(
      std::clamp(size_of_read + (2 * longest_short_frame), smallest_batch, largest_batch));
}

void frame_writer::end_batch(context& ctx) {
  batch_size_ = 0;
  flush(ctx);
}

/// The write can lead to further writes, which must find the batch gone.
void frame_writer::flush(context& ctx) {
  if (holds_frames()) ctx.write(std::exchange(batch_, {}));
}

bool frame_writer::add_to_batch(context& ctx, frame_type type, std::string_view payload) {
  if (batch_size_ == 0 || payload.size() > longest_small_payload) return false;
  if (const std::size_t most = longest_header + payload.size(); batch_.room() < most) {
    flush(ctx);
    batch_ = buffer(std::max<std::size_t>(batch_size_, most));
  }
  append_frame(batch_, sender_, type, payload);
  if (batch_.room() < longest_short_frame) flush(ctx);
  return true;
}

void frame_writer::write(context& ctx, frame_type type, chain payload) {
  if (const bytes* whole = payload.if_contiguous();
      whole != nullptr && add_to_batch(ctx, type, whole->view()))
    return;
  flush(ctx);
  ctx.write(make_frame(sender_, type, std::move(payload)));
}

void frame_writer::write_whole(context& ctx, const bytes& frame) {
  flush(ctx);
  // A share of another loop's bytes costs more than a short copy.
  frame.size() <= longest_short_frame ? ctx.write(frame.view()) : ctx.write(frame.share());
}

void frame_writer::write_source(context& ctx, source content) {
  flush(ctx);
  if (!lane_) lane_ = std::make_shared<control_lane>();
  ctx.write(source(framed_source(sender_, std::move(content), lane_)));
}

bool frame_writer::put_into_source(opcode code, const bytes& payload) {
  return lane_ && lane_->offer(code, payload);
}

}  // namespace sluice::websocket::detail
