// Bulk input that goes from one socket to another through a pipe. All that is unusual, such as the end of the
// input, is left to an ordinary read.

#include <sys/socket.h>

#include "channel/channel_hooks.hpp"
#include "transport/tcp/piped_bytes.hpp"
#include "transport/tcp/tcp_channel.hpp"

namespace sluice::detail {

void tcp_channel::splice_to(tcp_channel& target, const context& joiner) {
  if (!can_splice_to(target, &joiner)) return;
  extras().splice_target = sluice::channel(target);
  extras().splice_joiner = &joiner;
  stream_->set_announcing(true);
}

bool tcp_channel::can_splice_to(const tcp_channel& target, const context* joiner) const noexcept {
  return stream_ != nullptr && &target.loop() == &loop() && target.has_plain_output() &&
         has_plain_input(joiner);
}

bool tcp_channel::stop_splicing() {
  extras().splice_target = {};
  if (stream_ != nullptr) stream_->set_announcing(false);
  return true;
}

bool tcp_channel::on_readable() {
  tcp_channel& target = *of(extras().splice_target);
  if (!can_splice_to(target, extras().splice_joiner)) return stop_splicing();
  system_result<piped_bytes> piped = piped_bytes::make();
  if (!piped) return stop_splicing();
  const system_result<std::size_t> moved = piped->fill_from(stream_->number());
  if (!moved && moved.error() == std::errc::resource_unavailable_try_again) {
    // A splice also stops at urgent data, which only a read gets past.
    return sockatmark(stream_->number()) == 1 && stop_splicing();
  }
  if (!moved) transport_input_ended(std::unexpected(moved.error()));
  if (moved.value_or(0) != 0) {
    note_received(*moved);
    target.write_parcel(refer_to(*piped), *moved);
    call_after(nullptr, hook::read_complete);
  }
  return moved.value_or(0) >= worth_splicing || stop_splicing();
}

}  // namespace sluice::detail
