#include "transport/sockets/polled_driver.hpp"

#include <algorithm>

#include "base/socket_calls.hpp"
#include "loop/loop_core.hpp"

namespace sluice::detail {

polled_driver::polled_driver(driver_traits traits, descriptor input, descriptor output)
    : traits_(std::move(traits)),
      unpolled_input_(std::move(input)),
      unpolled_output_(std::move(output)),
      has_own_output_(unpolled_output_) {
  traits_.closes_later = true;
}

void polled_driver::start(driver_link link) {
  link_ = link;
  input_ = poll(unpolled_input_);
  if (has_own_output_) output_ = poll(unpolled_output_);
}

stream* polled_driver::poll(descriptor& source) {
  const loop_core& loop = loop_core::of(link_->loop());
  if (loop.io() == nullptr || loop.parts().simulator != nullptr)
    throw error(std::errc::not_supported, "poll a descriptor on " + loop.name(), "it does no real I/O");
  stream* const opened =
      value_or_throw(loop.io()->open_stream(std::move(source), *this), "poll a descriptor");
  opened->set_announcing(true);
  ++unfinished_;
  return opened;
}

int polled_driver::output_number() const noexcept {
  if (!has_own_output_) return input_number();
  return output_ != nullptr ? output_->number() : unpolled_output_.get();
}

void polled_driver::set_receiving(bool on) noexcept {
  if (input_ != nullptr) input_->set_receiving(on && !input_ended_);
}

void polled_driver::stop_reading() noexcept {
  input_ended_ = true;
  set_receiving(false);
}

bool polled_driver::deliver(buffer room, system_result<std::size_t> count) {
  if (!count) {
    if (count.error() != std::errc::resource_unavailable_try_again) fail_input(error(count.error(), "read"));
    return false;
  }
  if (*count == 0) {
    stop_reading();
    link_->end_input();
    return false;
  }
  const bool may_have_more =
      *count == turn_share || (input_ != nullptr && input_->short_reads_may_leave_more());
  if (last_input_) last_input_->left -= std::min(last_input_->left, *count);
  room.commit(*count);
  bytes data = std::move(room);
  data.shrink_to_fit();
  link_->receive(std::move(data));
  link_->end_batch();
  if (last_input_ && last_input_->left == 0) fail_input(last_input_->then);
  return may_have_more;
}

void polled_driver::fail_input(const error& cause) {
  stop_reading();
  link_->fail(cause);
}

/// The channel tells of a peer that has gone when its input ends. Unlike on TCP, that may never happen here:
/// a peer can close only the direction that it reads.
void polled_driver::fail_behind_waiting_input(const error& cause) {
  if (last_input_ || input_ended_) return;
  last_input_ = std::make_unique<last_input>(sockets().unread(input_number()), cause);
  if (last_input_->left == 0) fail_input(cause);
}

void polled_driver::on_input_end(system_result<void> how) {
  fail_input(error(how ? std::errc::io_error : how.error(), "poll a descriptor"));
}

std::size_t polled_driver::settle_send(system_result<std::size_t> sent) {
  if (sent) return *sent;
  if (sent.error() == std::errc::resource_unavailable_try_again) {
    await_room();
    return 0;
  }
  const error failure(sent.error(), "write");
  if (failure == std::errc::broken_pipe || failure == std::errc::connection_reset)
    fail_behind_waiting_input(failure);
  throw failure;
}

void polled_driver::await_room() { value_or_throw(output()->await_room(), "write"); }

void polled_driver::close_output() noexcept {
  if (output_ != nullptr) std::exchange(output_, nullptr)->close();
}

void polled_driver::close(bool /*with_reset*/) noexcept {
  close_output();
  if (input_ != nullptr) std::exchange(input_, nullptr)->close();
  on_closed();
}

void polled_driver::on_closed() {
  if (--unfinished_ == 0) link_->finish_close(outcome_);
}

}  // namespace sluice::detail
