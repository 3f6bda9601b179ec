#pragma once

// Internal: the handler, the shared state and the awaiters behind a `message_stream`.

#include <coroutine>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <sluice/channel/handler.hpp>

namespace sluice::detail {

[[noreturn]] void refuse_second_pipeline();

/// The part that does not depend on the message's type.
class stream_core {
 public:
  void note_error(const error& failure);
  void note_input_closed();
  void note_shutdown();
  void note_writability();
  void note_removed();
  void end_waits();
  void pass_errors_on(context& removed);

  /// What a coroutine does with a message is work in progress, also if a shutdown had found it idle.
  void resume_reader() {
    if (is_shutting_down_) [[unlikely]] {
      begin_late_work();
    }
    std::exchange(reader, nullptr).resume();
  }
  void resume_input();

  /// Whether a read would end at once, with no message.
  bool has_news() const noexcept { return !errors_.empty() || input_ended_ || ctx == nullptr; }
  void throw_unless_input_ended();
  bool must_wait_to_write() const noexcept;
  void throw_if_closed() const;

  void wait_to_read(std::coroutine_handle<> waiting) {
    if (reader || is_shutting_down_) [[unlikely]] {
      prepare_unusual_read();
    }
    reader = waiting;
  }

  /// An edit from a worker may begin a handshake, which recalls the message that waits.
  bool awaits_edit() const noexcept;
  void after_edit(task_function then);

  void fail_with(const error& failure);
  void drop(bool is_cut_short);

  context* ctx = nullptr;
  channel connection;
  std::coroutine_handle<> reader;
  std::vector<std::coroutine_handle<>> writers;
  bool ends_with_channel = false;  ///< The handler owns the coroutine, and a shutdown waits for it.

 private:
  bool is_offloaded() const noexcept;
  void begin_late_work();
  void pause_behind_queued_input();
  void end_late_work();
  void prepare_unusual_read();
  void wake_reader();
  void wake_writers();
  error end_cause() const;

  std::vector<error> errors_;
  std::optional<error> last_error_;
  work_token work_;
  read_pause pause_;
  bool input_ended_ = false;
  bool is_shutting_down_ = false;
};

template <class Message>
struct stream_state : stream_core {
  Message* arriving = nullptr;  ///< Straight from the pipeline, while the reader is being resumed.
  std::optional<Message> waiting;
};

template <class Message>
class stream_handler : public reader<Message&&> {
 public:
  explicit stream_handler(std::shared_ptr<stream_state<Message>> state) noexcept : state_(std::move(state)) {}

  void on_added(context& ctx) final {
    const bool is_taken =
        state_->ctx != nullptr || (state_->connection && state_->connection != ctx.channel());
    if (is_taken) state_ = std::make_shared<stream_state<Message>>();
    state_->ctx = &ctx;
    state_->connection = ctx.channel();
    if (is_taken) refuse_second_pipeline();
  }

  void on_read(context& ctx, Message&& message) final {
    if (state_->reader) [[likely]] {
      state_->arriving = &message;
      return state_->resume_reader();
    }
    keep(ctx, std::move(message));
  }

  void on_error(context& /*ctx*/, const error& failure) final { state_->note_error(failure); }
  void on_input_closed(context& /*ctx*/) final { state_->note_input_closed(); }
  void on_input_recalled(context& ctx) final { pass_unread_on(ctx); }
  void on_shutdown(context& /*ctx*/) final { state_->note_shutdown(); }
  void on_writability_changed(context& /*ctx*/) final { state_->note_writability(); }
  void on_inactive(context& /*ctx*/) final { is_inactive_ = true; }

  void on_removed(context& ctx) override {
    state_->note_removed();
    if (!is_inactive_) pass_unread_on(ctx);
    state_->end_waits();
  }

 protected:
  void pass_unread_on(context& ctx) {
    if (auto unread = std::exchange(state_->waiting, std::nullopt)) ctx.pass(std::move(*unread));
    state_->pass_errors_on(ctx);
  }

  bool is_inactive() const noexcept { return is_inactive_; }
  const std::shared_ptr<stream_state<Message>>& shared_state() const noexcept { return state_; }

 private:
  [[gnu::noinline]] void keep(context& ctx, Message&& message) {
    state_->waiting.emplace(std::move(message));
    ctx.suspend_input();
  }

  std::shared_ptr<stream_state<Message>> state_;
  bool is_inactive_ = false;
};

template <class Message>
class read_awaiter {
 public:
  explicit read_awaiter(stream_state<Message>& state) noexcept : state_(&state) {}
  read_awaiter(read_awaiter&& other) noexcept : state_(other.state_) {}
  read_awaiter& operator=(read_awaiter&&) = delete;
  ~read_awaiter() {
    if (is_waiting_) state_->reader = nullptr;
  }

  bool await_ready() const noexcept { return state_->waiting ? !state_->awaits_edit() : state_->has_news(); }

  void await_suspend(std::coroutine_handle<> waiting) {
    state_->wait_to_read(waiting);
    is_waiting_ = true;
    if (!state_->waiting) [[likely]]
      return;
    state_->after_edit([state = state_] {
      if (state->waiting && state->reader) state->resume_reader();
    });
  }

  [[gnu::always_inline]] std::optional<Message> await_resume() {
    is_waiting_ = false;
    if (Message* arrived = std::exchange(state_->arriving, nullptr)) [[likely]] {
      return std::move(*arrived);
    }
    return take_waiting();
  }

 private:
  std::optional<Message> take_waiting() {
    if (!state_->waiting) {
      state_->throw_unless_input_ended();
      return std::nullopt;
    }
    std::optional<Message> taken = std::move(state_->waiting);
    state_->waiting.reset();
    state_->resume_input();
    return taken;
  }

  stream_state<Message>* state_;
  bool is_waiting_ = false;
};

class write_awaiter {
 public:
  write_awaiter(stream_core& core, bool is_writable) noexcept : core_(&core), was_writable_(is_writable) {}
  write_awaiter(write_awaiter&& other) noexcept : core_(other.core_) {}
  write_awaiter& operator=(write_awaiter&&) = delete;
  ~write_awaiter() {
    if (waiting_) std::erase(core_->writers, waiting_);
  }

  bool await_ready() noexcept {
    if (was_writable_) return true;
    was_writable_ = core_->ctx != nullptr && core_->ctx->is_writable();
    return was_writable_ || !core_->must_wait_to_write();
  }
  void await_suspend(std::coroutine_handle<> waiting) { core_->writers.push_back(waiting_ = waiting); }
  void await_resume() const {
    if (!was_writable_) core_->throw_if_closed();
  }

 private:
  stream_core* core_;
  std::coroutine_handle<> waiting_;
  bool was_writable_ = false;
};

}  // namespace sluice::detail
