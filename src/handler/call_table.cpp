#include <sluice/handler/call_table.hpp>

#include <map>
#include <mutex>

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
      // The write is made under the lock, so that requests leave in the order of their keys. It calls no
      // handler.
      const std::scoped_lock lock(mutex_);
      const std::uint64_t key = id.value_or(next_in_order_++);
      refuse_unless_free(key);
      const timer alarm =
          connection_.loop().schedule(timeout, [call] { call->fail(error(std::errc::timed_out, "call")); });
      const tracked_write request = write(connection_);
      calls_.emplace(key, entry{.call = call, .request = request});

      future_access::state_of(request.done()).listen(nullptr, [call, request] {
        if (const result<void>& sent = request.done().wait(); !sent) call->fail(sent.error());
      });
      call->state().listen(nullptr, [self = shared_from_this(), call, key, alarm, request] {
        alarm.cancel();
        request.cancel();
        self->forget_if_unsent(key, *call);
      });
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

 private:
  struct entry {
    std::shared_ptr<pending_call> call;
    tracked_write request;
  };

  static bool was_never_sent(const entry& known) {
    return known.request.done().is_done() && !known.request.done().wait();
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

  void forget_if_unsent(std::uint64_t key, const pending_call& call) {
    const std::scoped_lock lock(mutex_);
    const auto found = calls_.find(key);
    if (found != calls_.end() && found->second.call.get() == &call && was_never_sent(found->second))
      calls_.erase(found);
  }

  /// Returns whether any call was told.
  bool end_with(const error& cause) {
    std::unique_lock lock(mutex_);
    if (!ended_by_) ended_by_ = cause;
    const auto failed = std::exchange(calls_, {});
    lock.unlock();
    for (const auto& [key, known] : failed) known.call->fail(cause);
    return !failed.empty();
  }

  const std::size_t max_calls_;
  std::recursive_mutex mutex_;  // A write that is refused at once completes its call from inside `begin`.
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
