// A stream's input: holding it during a pause, and granting window for what is delivered.

#include <algorithm>

#include "http2/stream.hpp"

namespace sluice::http2::detail {

void stream::receive(bytes piece) {
  input_clock_.note_progress();
  has_received_body_ = true;
  if (is_receiving_ && !held_) {
    const auto size = static_cast<std::uint32_t>(piece.size());
    deliver(std::move(piece));
    unpaused_ += size;
    if (is_receiving_ && !is_over_) grow_window();
    return;
  }
  // Not in the channel, where a window's worth of one-byte frames would take hundreds of times its size.
  if (!held_) held_ = std::make_unique<backlog>();
  held_->body.append_compactly(std::move(piece));
}

void stream::receive_end(http::headers trailers) {
  input_ = input::complete;
  held_ ? (void)held_->trailers.emplace(std::move(trailers)) : deliver_end(std::move(trailers));
}

void stream::deliver(bytes piece) {
  ungranted_ += static_cast<std::uint32_t>(piece.size());
  if (has_body_end_ || is_tunnel_) pass(std::move(piece));
  grant_window();
}

void stream::deliver_end(http::headers trailers) {
  if (is_tunnel_) return link_.end_input();
  if (has_body_end_) pass(http::body_end{std::move(trailers)});
}

void stream::set_receiving(bool on) noexcept {
  is_receiving_ = on;
  input_clock_.note_progress();
  unpaused_ = 0;
  if (on && held_) deliver_soon();
}

void stream::hold_input() {
  held_ = std::make_unique<backlog>();
  held_->awaits_tunnel = true;
  if (input_ == input::complete) held_->trailers.emplace();
}

void stream::begin_tunnel() {
  is_tunnel_ = true;
  if (!held_) return;
  held_->awaits_tunnel = false;
  deliver_soon();
}

void stream::deliver_soon() noexcept {
  if (std::exchange(is_delivery_due_, true)) return;
  // A loop that takes no more tasks aborts its channels.
  link_.loop().post([this, ours = channel()] {
    if (ours.state() != channel_state::closed) deliver_held();
  });
}

void stream::deliver_held() {
  is_delivery_due_ = false;
  if (!held_ || held_->awaits_tunnel) return;
  while (is_receiving_ && !held_->body.empty()) deliver(held_->body.take_part());
  if (!held_->body.empty()) return;
  if (held_->trailers) deliver_end(std::move(*held_->trailers));
  const std::unique_ptr<backlog> done = std::move(held_);
  if (done->outcome) conclude(*done->outcome);
}

/// A slow reader grants in small steps, so that the peer does not take it for one that has stalled.
void stream::grant_window() {
  if (is_over_ || input_ == input::complete) return;
  constexpr std::size_t small_step = std::size_t{64} << 10;
  const std::size_t quarter = (owner().limits().initial_window + window_growth_) / 4;
  if (ungranted_ < (held_ ? std::min(quarter, small_step) : quarter)) return;
  ungranted_ = 0;
  // nghttp2's count has the padding too.
  const std::int64_t used = nghttp2_session_get_stream_effective_recv_data_length(owner().session(), id_);
  const std::int64_t freed = used - static_cast<std::int64_t>(held_ ? held_->body.size() : 0);
  if (freed <= 0) return;
  check(nghttp2_submit_window_update(owner().session(), NGHTTP2_FLAG_NONE, id_,
                                     static_cast<std::int32_t>(freed)));
  owner().send_soon();
}

/// It reaches the largest window in two round trips, and leaves half of the reserve to the other streams.
void stream::grow_window() {
  const options& limits = owner().limits();
  const std::size_t window = limits.initial_window + window_growth_;
  if (unpaused_ < window / 2) return;
  unpaused_ = 0;
  const std::size_t more = std::min({7 * window, limits.max_window - window, owner().window_reserve / 2});
  if (more == 0) return;
  // nghttp2's figure is the protocol's default until the peer has acknowledged our settings.
  const std::int64_t present = nghttp2_session_get_stream_effective_local_window_size(owner().session(), id_);
  const std::int64_t grown =
      std::min<std::int64_t>(present + static_cast<std::int64_t>(more), NGHTTP2_MAX_WINDOW_SIZE);
  check(nghttp2_session_set_local_window_size(owner().session(), NGHTTP2_FLAG_NONE, id_,
                                              static_cast<std::int32_t>(grown)));
  owner().window_reserve -= more;
  window_growth_ += static_cast<std::uint32_t>(more);
}

}  // namespace sluice::http2::detail
