#include "transport/polled_driver.hpp"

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
      *count == read_size || (input_ != nullptr && input_->short_reads_may_leave_more());
  room.commit(*count);
  bytes data = std::move(room);
  data.shrink_to_fit();
  link_->receive(std::move(data));
  link_->end_batch();
  return may_have_more;
}

void polled_driver::fail_input(const error& cause) {
  stop_reading();
  link_->fail(cause);
}

void polled_driver::on_input_end(system_result<void> how) {
  fail_input(error(how ? std::errc::io_error : how.error(), "poll a descriptor"));
}

std::size_t polled_driver::settle_send(system_result<std::size_t> sent) {
  if (sent) return *sent;
  if (sent.error() != std::errc::resource_unavailable_try_again) throw error(sent.error(), "write");
  await_room();
  return 0;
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
