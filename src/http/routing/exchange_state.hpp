#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "http/messages/body_queue.hpp"
#include "http/routing/route_table.hpp"

namespace sluice::http::detail {

/// A request that may outlive the call that read it. It belongs to the thread of its `route_service`, which
/// it uses only until its answer has been written or it is cancelled.
class exchange_state final : public std::enable_shared_from_this<exchange_state> {
 public:
  exchange_state(route_service& owner, context& ctx, request&& asked);

  // For any thread.

  const request& asked() const noexcept { return asked_; }
  const channel& connection() const noexcept { return connection_; }
  executor& home() const noexcept { return home_; }
  future<void> done() const { return done_.get_future(); }
  bool is_done() const noexcept { return is_done_.load(std::memory_order_acquire); }

  // The route (exchange_route.cpp).

  /// A route that takes the request whole gets it with the body that it has.
  void run(const route_form& chosen);

  /// A coroutine that has put off its start looks again.
  void wake_route();

  // The request's body (exchange_input.cpp).

  bool is_receiving() const noexcept { return !body_.has_ended() && !is_answered(); }
  bool is_full() const noexcept { return body_.is_full(); }
  void receive(bytes piece);
  void receive_end(headers trailers);
  void read(promise<std::optional<bytes>> reader, body_queue::reach wanted);
  void read_all(promise<bytes> reader, std::size_t limit);

  // The answer (exchange_output.cpp).

  void send(response&& whole);
  void start(response_head head);
  void write(chain piece);
  void write(source piece);
  void finish(headers trailers);
  void finish_at_shutdown();
  void note_shutdown();
  void fail(const error& cause);
  void cancel(const error& cause);

  /// The route's handle is gone.
  void drop();

  /// The future of a write: it is done if the writer may go on.
  future<void> room();
  void await_room(promise<void> writer);
  void wake_writers();

  /// The earlier answers are out, so this one may go.
  void take_turn();
  bool is_answered() const noexcept { return stage_ >= stage::answered; }
  bool is_written() const noexcept { return has_turn_ && is_done(); }
  std::size_t held_size() const noexcept { return held_size_; }

 private:
  /// Using an exchange that is answered is a mistake, while one that is cancelled just drops what it is
  /// given.
  enum class stage : std::uint8_t { unanswered, streaming, answered, cancelled };

  static task<> run_coroutine(std::shared_ptr<exchange_state> self, std::shared_ptr<const route_table> routes,
                              const route_form* chosen);
  void start_coroutine();
  std::optional<error> objection_to_reader() const;
  void ask_for_body_once();
  void serve_reader();
  void serve_reader_of_all();
  void end_input(const error& cause);

  bool admits(std::string_view doing, stage needed);
  bool has_room() const noexcept { return stage_ == stage::streaming && has_turn_ && ctx_.is_writable(); }
  error end_cause() const;
  void end(stage last, const result<void>& outcome);
  template <class Message>
  void emit(Message&& message);

  route_service& owner_;
  context& ctx_;
  executor& home_;
  const channel connection_;
  request asked_;
  promise<void> done_;
  std::atomic<bool> is_done_ = false;  // Not `done_`'s own, since a user can cancel that.
  const route_form* unstarted_ = nullptr;
  started_task coroutine_;
  std::optional<promise<void>> may_start_;
  stage stage_ = stage::unanswered;
  std::optional<error> failure_;

  body_queue body_;
  std::optional<promise<bytes>> reader_of_all_;
  bool has_asked_for_body_ = false;

  std::list<stored_message> held_;
  std::size_t held_size_ = 0;
  std::vector<promise<void>> writers_;
  std::optional<future<void>> ready_;
  bool has_turn_ = false;
  bool is_endless_ = false;
  bool says_close_ = false;
};

}  // namespace sluice::http::detail
