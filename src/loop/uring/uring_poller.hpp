#pragma once

#include <liburing.h>

#include <cstdint>
#include <deque>
#include <vector>

#include "loop/direct_io.hpp"
#include "loop/gathered_send.hpp"
#include "loop/poller.hpp"
#include "loop/uring/uring_buffers.hpp"
#include "loop/wake_event.hpp"

namespace sluice::detail {

class uring_poller;

/// A request's user data is its target's address, with one of these in the low bits.
enum class uring_operation : std::uint8_t { ignored, wake, watches, input, send, await_room };

/// What a completion is for.
class uring_target {
 public:
  virtual void on_completion(uring_operation operation, int result, unsigned flags) = 0;

  /// The visit that was asked for with `revisit`.
  virtual void on_revisit() = 0;

 protected:
  explicit uring_target(uring_poller& poller) noexcept : poller_(poller) {}
  ~uring_target() = default;

  uring_poller& poller() const noexcept { return poller_; }

 private:
  uring_poller& poller_;
};

/// One system call a turn submits every request and collects every completion. The kernel does its part of
/// the work inside that call too, and never interrupts the loop.
class uring_poller final : public poller {
 public:
  uring_poller(watch_set& watches, const io_uring_options& options);

  void start() override;
  bool has_work() const noexcept override { return !revisits_.empty(); }
  void wait(duration timeout) override;
  bool dispatch() override;
  bool has_idle_memory() const noexcept override {
    return buffers_.has_touched_pages() || direct_.has_block();
  }
  void release_idle_memory() override;
  void wake() noexcept override { wake_.signal(); }

  poller_kind kind() const noexcept override { return poller_kind::io_uring; }
  system_result<stream*> open_stream(descriptor socket, stream::events& owner) override;
  system_result<acceptor*> open_acceptor(descriptor socket, acceptor::events& owner) override;
  void rebuild() override;

  // For its sockets.

  /// Queues the request that `prepare(io_uring_sqe*)` describes.
  template <class Prepare>
  void request(uring_target* target, uring_operation operation, Prepare prepare) {
    io_uring_sqe* const entry = next_entry();
    prepare(entry);
    io_uring_sqe_set_data64(entry, user_data(target, operation));
  }

  void cancel(uring_target* target, uring_operation operation);

  /// Valid until the request that uses it is submitted.
  gathered_send& send_scratch();

  direct_io& direct() noexcept { return direct_; }
  uring_buffers& buffers() noexcept { return buffers_; }
  void note_empty_ring() noexcept { ring_ran_empty_ = true; }

  /// Visits `target` before the next submission.
  void revisit(uring_target& target) { revisits_.push_back(&target); }

 private:
  struct ring : io_uring {
    explicit ring(const io_uring_options& options);
    ring(const ring&) = delete;
    ring& operator=(const ring&) = delete;
    ~ring() { io_uring_queue_exit(this); }
  };

  static std::uint64_t user_data(uring_target* target, uring_operation operation) noexcept {
    return reinterpret_cast<std::uintptr_t>(target) | std::to_underlying(operation);
  }

  io_uring_sqe* next_entry();
  bool complete(const io_uring_cqe& completion);
  void poll_wake_event();
  void poll_watches();

  watch_set& watches_;
  wake_event wake_;
  uring_buffers buffers_;
  ring ring_;
  direct_io direct_;
  std::vector<uring_target*> revisits_;
  std::vector<uring_target*> visiting_;
  std::deque<gathered_send> send_scratch_;
  std::size_t send_scratch_used_ = 0;
  bool ring_ran_empty_ = false;
};

}  // namespace sluice::detail
