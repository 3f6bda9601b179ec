#include <sluice/websocket/prepared.hpp>

#include "websocket/deflate.hpp"
#include "websocket/frame.hpp"
#include "websocket/shared_frames.hpp"
#include "websocket/window_bits.hpp"

namespace sluice::websocket {

prepared::prepared(const message& content) : frames_(std::make_shared<detail::shared_frames>(content)) {}

std::size_t prepared::size() const noexcept { return frames_ ? frames_->payload_size() : 0; }

namespace detail {

shared_frames::shared_frames(const message& content)
    : kind_(content.kind()),
      payload_size_(content.size()),
      plain_(frame_in_one_piece(side::server, {opcode_for(kind_)}, content.view())) {}

const bytes& shared_frames::compressed(int level) {
  std::call_once(compressing_, [&] {
    deflater alone({.window_bits = most_window_bits, .keeps_window = false}, level);
    compressed_ = frame_in_one_piece(side::server, {.code = opcode_for(kind_), .is_compressed = true},
                                     alone.compress(payload()).flatten().view());
  });
  return compressed_;
}

}  // namespace detail
}  // namespace sluice::websocket
