#include "loop/uring/uring_poller.hpp"

#include <poll.h>

#include <algorithm>
#include <thread>

#include <sluice/base/require.hpp>

#include "loop/watch_set.hpp"

namespace sluice::detail {

std::unique_ptr<poller> make_uring_poller(watch_set& watches, const io_uring_options& options) {
  return std::make_unique<uring_poller>(watches, options);
}

uring_poller::ring::ring(const io_uring_options& options) : io_uring{} {
  io_uring_params parameters{};
  // A kernel that has DEFER_TASKRUN (6.1) has all else that is used here. The ring starts disabled, so that
  // it can be made on the group's thread and then belong to the loop's.
  parameters.flags = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN | IORING_SETUP_R_DISABLED |
                     IORING_SETUP_SUBMIT_ALL | IORING_SETUP_CQSIZE;
  parameters.cq_entries = options.completion_entries;
  if (const int refused = io_uring_queue_init_params(options.submission_entries, this, &parameters);
      refused < 0) {
    throw error(
        static_cast<std::errc>(-refused),
        "set up io_uring (it needs Linux 6.1, and most containers forbid it; epoll works everywhere)");
  }
}

uring_poller::uring_poller(watch_set& watches, const io_uring_options& options)
    : watches_(watches), ring_(options) {
  buffers_.register_with(ring_, options);
  // A seccomp filter can refuse this call alone, and the loop would spin. A disabled ring answers EBADFD.
  if (const int answer = io_uring_get_events(&ring_); answer < 0 && answer != -EBADFD) {
    throw error(static_cast<std::errc>(-answer), "enter io_uring");
  }
}

void uring_poller::start() {
  const auto number = static_cast<unsigned>(ring_.ring_fd);
  require(io_uring_register(number, IORING_REGISTER_ENABLE_RINGS, nullptr, 0) == 0,
          "io_uring refused to start");
  buffers_.grow();
  poll_wake_event();
  poll_watches();
}

void uring_poller::wait(duration timeout) {
  // Errors need no handling: after a signal, a timeout or a shortage, the next turn submits what is left.
  if (timeout.count() == 0) {
    io_uring_submit_and_get_events(&ring_);
  } else if (timeout == duration::max()) {
    io_uring_submit_and_wait(&ring_, 1);
  } else {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(timeout);
    __kernel_timespec limit{.tv_sec = seconds.count(), .tv_nsec = (timeout - seconds).count()};
    io_uring_cqe* first = nullptr;
    io_uring_submit_and_wait_timeout(&ring_, &first, 1, &limit, nullptr);
  }
  if (io_uring_sq_ready(&ring_) == 0) send_scratch_used_ = 0;
}

bool uring_poller::dispatch() {
  bool worked = false;
  for (unsigned left = io_uring_cq_ready(&ring_); left != 0; --left) {
    const io_uring_cqe& oldest = ring_.cq.cqes[*ring_.cq.khead & ring_.cq.ring_mask];
    const io_uring_cqe completion{.user_data = oldest.user_data, .res = oldest.res, .flags = oldest.flags};
    io_uring_cq_advance(&ring_, 1);
    worked |= complete(completion);
  }
  if (std::exchange(ring_ran_empty_, false)) buffers_.grow();
  worked |= !revisits_.empty();
  visiting_.swap(revisits_);
  for (uring_target* target : visiting_) target->on_revisit();
  visiting_.clear();
  return worked;
}

bool uring_poller::complete(const io_uring_cqe& completion) {
  constexpr std::uint64_t operation_bits = alignof(uring_target) - 1;
  const auto operation = static_cast<uring_operation>(completion.user_data & operation_bits);
  switch (operation) {
    case uring_operation::ignored: return false;
    case uring_operation::wake:
      if ((completion.flags & IORING_CQE_F_MORE) == 0) poll_wake_event();
      return false;
    case uring_operation::watches: poll_watches(); return watches_.dispatch();
    default:
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel hands the address back as a number.
      reinterpret_cast<uring_target*>(completion.user_data & ~operation_bits)
          ->on_completion(operation, completion.res, completion.flags);
      return true;
  }
}

void uring_poller::release_idle_memory() {
  direct_.release_block();
  // The kernel fills buffers only inside our system calls, so with no completion waiting, none holds input.
  if (io_uring_cq_ready(&ring_) == 0 && !io_uring_cq_has_overflow(&ring_)) buffers_.release_pages();
}

void uring_poller::rebuild() {
  watches_.rebuild();
  cancel(nullptr, uring_operation::watches);  // Its completion polls the new instance.
}

void uring_poller::cancel(uring_target* target, uring_operation operation) {
  request(nullptr, uring_operation::ignored, [&](io_uring_sqe* entry) {
    io_uring_prep_cancel64(entry, user_data(target, operation), 0);
    entry->flags |= IOSQE_CQE_SKIP_SUCCESS;
  });
}

gathered_send& uring_poller::send_scratch() {
  if (send_scratch_used_ == send_scratch_.size()) send_scratch_.emplace_back();
  return send_scratch_[send_scratch_used_++];
}

io_uring_sqe* uring_poller::next_entry() {
  while (true) {
    if (io_uring_sqe* entry = io_uring_get_sqe(&ring_)) return entry;
    if (io_uring_submit(&ring_) <= 0) std::this_thread::yield();  // The kernel is short of memory.
    if (io_uring_sq_ready(&ring_) == 0) send_scratch_used_ = 0;
  }
}

void uring_poller::poll_wake_event() {
  request(nullptr, uring_operation::wake,
          [&](io_uring_sqe* entry) { io_uring_prep_poll_multishot(entry, wake_.number(), POLLIN); });
}

void uring_poller::poll_watches() {
  request(nullptr, uring_operation::watches,
          [&](io_uring_sqe* entry) { io_uring_prep_poll_add(entry, watches_.number(), POLLIN); });
}

}  // namespace sluice::detail
