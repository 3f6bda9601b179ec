#include <sluice/channel/detail/stream_handler.hpp>

#include "channel/offload/offload_link.hpp"

namespace sluice::detail {

void refuse_second_pipeline() {
  throw error(std::errc::invalid_argument, "add a stream's handler",
              "it is for one pipeline; make a message_stream for each connection");
}

void stream_core::note_error(const error& failure) {
  // One peer's mistake must not end the coroutine that serves them all.
  if (channel_core::of(connection).has_many_peers()) return ctx->pass_error(failure);
  // Only a decoder's errors can wait for the next read. After any other, output may be missing.
  const bool is_about_input =
      failure == errc::too_long || failure == errc::truncated || failure == errc::malformed;
  constexpr std::size_t most_waiting = 64;
  if (!reader && (!is_about_input || errors_.size() == most_waiting ||
                  channel_core::of(connection).is_reporting_failed_write())) {
    last_error_ = failure;
    return ctx->pass_error(failure);
  }
  if (!is_about_input) last_error_ = failure;
  errors_.push_back(failure);
  if (!reader) ctx->suspend_input();
  wake_reader();
}

void stream_core::note_input_closed() {
  input_ended_ = true;
  work_ = connection.begin_work();
  wake_reader();
}

void stream_core::note_shutdown() {
  if (!ends_with_channel) {
    // The shutdown cancels its task too, but perhaps only after the channel would have sent FIN.
    last_error_ = error(errc::stopped, "use a stream");
    return connection.fail(*last_error_);
  }
  is_shutting_down_ = true;
  if (!reader) begin_late_work();
}

// A busy peer must not prolong a shutdown. So input pauses while the coroutine works, and goes on only if the
// channel has had its chance to close and has stayed open, as it does in a grace.

void stream_core::begin_late_work() {
  work_ = connection.begin_work();
  if (ctx != nullptr && is_offloaded()) pause_behind_queued_input();
}

void stream_core::end_late_work() {
  work_ = {};
  if (!pause_) return;
  channel_call lets_close = [pause = std::move(pause_)](channel_core& core) mutable {
    core.close_if_idle();
    core.run_in_order([pause = std::move(pause)](channel_core& /*core*/) {});  // The close may be queued.
  };
  channel_core::of(connection).enqueue({.kind = errand::call}, refer_to(lets_close));
}

bool stream_core::is_offloaded() const noexcept { return &ctx->loop() != &connection.loop(); }

bool stream_core::awaits_edit() const noexcept {
  if (ctx == nullptr || !is_offloaded()) return false;
  offload_link& link = offload_link::around(*ctx);
  link.notice_inserts();
  return link.awaits_verdict();
}

void stream_core::after_edit(task_function then) {
  offload_link::around(*ctx).relay([then = std::move(then)](context& bridge) mutable {
    offload_link::behind(bridge).send_call(
        offload_link::job::call, [then = std::move(then)](offload_link& /*link*/) mutable { then(); });
  });
}

/// A pause would also stop what is queued for the worker, which the shutdown waits for. So it queues too.
void stream_core::pause_behind_queued_input() {
  offload_link::around(*ctx).relay([this](context& bridge) {
    offload_link::behind(bridge).send_call(offload_link::job::input_call, [this](offload_link& /*link*/) {
      if (ctx != nullptr && !reader) pause_ = connection.pause_reading();
    });
  });
}

void stream_core::note_writability() {
  if (ctx->is_writable()) wake_writers();
}

void stream_core::note_removed() {
  ctx = nullptr;
  work_ = {};
  pause_ = {};
}

void stream_core::end_waits() {
  wake_writers();
  wake_reader();
}

void stream_core::pass_errors_on(context& removed) {
  for (const error& unread : std::exchange(errors_, {})) removed.pass_error(unread);
}

void stream_core::resume_input() {
  if (ctx == nullptr || !errors_.empty()) return;
  if (is_shutting_down_ && !is_offloaded()) pause_ = connection.pause_reading();
  ctx->resume_input();
}

void stream_core::prepare_unusual_read() {
  if (reader)
    throw error(std::errc::operation_in_progress, "read", "another coroutine is reading this stream");
  end_late_work();  // A coroutine that waits for input has nothing in progress.
}

void stream_core::wake_reader() {
  if (reader) ctx != nullptr ? resume_reader() : std::exchange(reader, nullptr).resume();
}

void stream_core::wake_writers() {
  // One may write and wait again, and then it goes to the back.
  for (std::size_t left = writers.size(); left != 0 && !writers.empty(); --left) {
    const std::coroutine_handle<> oldest = writers.front();
    writers.erase(writers.begin());
    oldest.resume();
  }
}

void stream_core::throw_unless_input_ended() {
  if (!errors_.empty()) {
    const error oldest = errors_.front();
    errors_.erase(errors_.begin());
    resume_input();
    throw oldest;
  }
  if (!input_ended_) throw end_cause();
}

bool stream_core::must_wait_to_write() const noexcept {
  return ctx != nullptr && !channel_core::of(connection).refuses_writes();
}

void stream_core::throw_if_closed() const {
  if (!must_wait_to_write()) throw end_cause();
}

error stream_core::end_cause() const { return last_error_.value_or(error(errc::closed, "use a stream")); }

void stream_core::fail_with(const error& failure) {
  ctx != nullptr ? ctx->pass_error(failure) : channel_core::of(connection).log_error(failure);
  connection.fail(failure);
}

void stream_core::drop(bool is_cut_short) {
  if (ctx == nullptr) return;
  if (is_cut_short) {
    connection.fail(error(errc::aborted, "use a stream", "its coroutine did not finish"));
  } else if (!errors_.empty()) {
    fail_with(errors_.front());  // Nobody read it.
  } else if (!input_ended_) {
    connection.close();  // After the peer's FIN it closes by itself, once others' late replies are out.
  }
  work_ = {};
}

}  // namespace sluice::detail
