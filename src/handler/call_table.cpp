#include <sluice/handler/call_table.hpp>

#include <algorithm>
#include <map>
#include <mutex>

#include "loop/loop_core.hpp"

namespace sluice::detail {
namespace {

class locked_call_table final : public call_table, public std::enable_shared_from_this<locked_call_table> {
 public:
  explicit locked_call_table(std::size_t max_calls) : max_calls_(max_calls) {}

  executor* home() override {
    const std::scoped_lock lock(mutex_);
    return connection_ ? &connection_.loop() : nullptr;
  }

  void begin(const std::shared_ptr<pending_call>& call, std::optional<std::uint64_t> id, duration timeout,
             const std::function<tracked_write(const channel&)>& write) override {
    try {
      const auto [key, request] = enter(call, id, timeout, write);
      future_access::state_of(request.done()).listen(nullptr, [call, request] {
        if (const result<void>& sent = request.done().wait(); !sent) call->fail(sent.error());
      });
      call->state().listen(
          nullptr, [self = shared_from_this(), call, key, request] { self->withdraw(key, *call, request); });
      // With no lock held, because a loop with a bound may make this thread wait.
      const timer alarm =
          home()->schedule(timeout, [call] { call->fail(error(std::errc::timed_out, "call")); });
      call->state().listen(nullptr, [alarm] { alarm.cancel(); });
    } catch (...) {
      call->fail(error::from_current_exception("call"));
    }
  }

  void attach(const channel& connection) override {
    const std::scoped_lock lock(mutex_);
    if (connection_) throw error(std::errc::invalid_argument, "add a caller", "it serves another connection");
    connection_ = connection;
  }

  std::shared_ptr<pending_call> take(std::optional<std::uint64_t> id) override {
    const std::scoped_lock lock(mutex_);
    while (!id && !calls_.empty() && was_never_sent(calls_.begin()->second)) calls_.erase(calls_.begin());
    const auto found = id ? calls_.find(*id) : calls_.begin();
    if (found == calls_.end()) throw error(errc::malformed, "read a reply", "no call is waiting for it");
    return std::move(calls_.extract(found).mapped().call);
  }

  /// A reply may have been lost, and then every later one would go to the wrong call.
  void fail_channel(context& ctx, const error& failure) override {
    if (failure == errc::closed) return ctx.pass_error(failure);
    const bool was_told = end_with(failure);
    if (!was_told) ctx.pass_error(failure);
    ctx.fail(failure);
  }

  void end() override { end_with(error(errc::closed, "call")); }

  void note_output_end() override {
    loop_core::of(connection_.loop()).post([self = shared_from_this()] {
      if (!self->connection_.is_open()) self->end();
    });
  }

  void note_shutdown() override {
    std::unique_lock lock(mutex_);
    const auto pending = calls_;
    lock.unlock();
    for (const auto& [key, known] : pending)
      known.call->state().listen(nullptr, [work = connection_.begin_work()] {});
  }

 private:
  struct entry {
    std::shared_ptr<pending_call> call;
    tracked_write request;
    time_point due;
  };

  static bool was_never_sent(const entry& known) {
    return known.request.done().is_done() && !known.request.done().wait();
  }

  /// The write is made under the lock, so that requests leave in the order of their keys. It calls no
  /// handler.
  std::pair<std::uint64_t, tracked_write> enter(const std::shared_ptr<pending_call>& call,
                                                std::optional<std::uint64_t> id, duration timeout,
                                                const std::function<tracked_write(const channel&)>& write) {
    std::unique_lock lock(mutex_);
    if (is_clogged()) {
      lock.unlock();
      give_up();
      lock.lock();
    }
    const std::uint64_t key = id.value_or(next_in_order_++);
    refuse_unless_free(key);
    const time_point due = deadline_after(connection_.loop().now(), timeout);
    const tracked_write request = write(connection_);
    calls_.emplace(key, entry{.call = call, .request = request, .due = due});
    return {key, request};
  }

  /// Whether every place is kept for a reply that is overdue. None can be freed, because its reply might
  /// still come.
  bool is_clogged() const {
    if (calls_.empty() || calls_.size() < max_calls_) return false;
    const time_point now = connection_.loop().now();
    return std::ranges::all_of(calls_, [now](const auto& each) { return each.second.due <= now; });
  }

  void give_up() {
    const error cause(std::errc::timed_out, "call",
                      "the peer has left " + std::to_string(max_calls_) + " calls unanswered");
    end_with(cause);
    connection_.fail(cause);
  }

  void refuse_unless_free(std::uint64_t key) const {
    if (ended_by_) throw *ended_by_;
    if (!connection_) throw error(std::errc::not_connected, "call", "its handler is in no pipeline yet");
    if (calls_.size() >= max_calls_) {
      throw error(errc::queue_full, "call", std::to_string(max_calls_) + " calls are waiting for replies");
    }
    if (calls_.contains(key)) {
      throw error(std::errc::invalid_argument, "call",
                  "id " + std::to_string(key) + " is waiting for a reply");
    }
  }

  /// Frees the place of a call that is over, if no reply can come. The cancel is under the lock: the loop
  /// skips the request as soon as it begins, and `take` must not give this call the next one's reply
  /// meanwhile.
  void withdraw(std::uint64_t key, const pending_call& call, const tracked_write& request) {
    const std::scoped_lock lock(mutex_);
    request.cancel();
    const auto found = calls_.find(key);
    if (found == calls_.end() || found->second.call.get() != &call) return;
    if (was_never_sent(found->second)) calls_.erase(found);
  }

  /// Returns whether any call was told.
  bool end_with(const error& cause) {
    std::unique_lock lock(mutex_);
    if (!ended_by_) ended_by_ = cause;
    const auto failed = std::exchange(calls_, {});
    lock.unlock();
    bool was_told = false;
    for (const auto& [key, known] : failed) {
      was_told |= !known.call->state().is_done();
      known.call->fail(cause);
    }
    return was_told;
  }

  const std::size_t max_calls_;
  std::mutex mutex_;
  channel connection_;
  std::map<std::uint64_t, entry> calls_;
  std::uint64_t next_in_order_ = 0;
  std::optional<error> ended_by_;
};

}  // namespace

std::shared_ptr<call_table> call_table::make(std::size_t max_calls, bool requests_have_ids,
                                             bool replies_have_ids) {
  if (requests_have_ids != replies_have_ids) {
    throw error(std::errc::invalid_argument, "make a caller", "set both request_id and reply_id, or neither");
  }
  return std::make_shared<locked_call_table>(max_calls);
}

}  // namespace sluice::detail
