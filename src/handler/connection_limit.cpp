#include <sluice/handler/connection_limit.hpp>

#include <algorithm>
#include <deque>
#include <mutex>

#include <sluice/base/log.hpp>

namespace sluice {
namespace detail {

/// Any thread may use it. A slot that comes free goes straight to the oldest claim that waits, so that no
/// listener can starve another.
class slot_pool {
 public:
  /// A slot, or a place in the line for one, until it is destroyed.
  class claim {
   public:
    explicit claim(std::shared_ptr<slot_pool> pool) : pool_(std::move(pool)), granted_(pool_->enter(*this)) {}
    claim(const claim&) = delete;
    claim& operator=(const claim&) = delete;
    ~claim() { pool_->leave(*this); }

    const future<void>& granted() const noexcept { return granted_; }

   private:
    std::shared_ptr<slot_pool> pool_;
    future<void> granted_;
  };

  /// The one connection that a listener has taken beyond the limit.
  struct waiter {
    incoming connection;
    subscription granted;
    work_token work;  ///< No successor can get this connection, so a shutdown waits for its slot.
  };

  explicit slot_pool(std::size_t most) : most_(most) {}

  const attribute<std::shared_ptr<waiter>> waiter_of_listener;

  std::size_t in_use() const {
    const std::scoped_lock lock(mutex_);
    return in_use_;
  }

 private:
  struct place {
    const claim* owner;
    promise<void> grant;
  };

  future<void> enter(const claim& added) {
    const std::scoped_lock lock(mutex_);
    if (in_use_ == most_) return line_.emplace_back(&added, promise<void>()).grant.get_future();
    ++in_use_;
    return completed_future<void>({});
  }

  void leave(const claim& ended) {
    std::unique_lock lock(mutex_);
    if (line_.empty()) return (void)--in_use_;
    // A claim that still waits gives up its place. Any other hands its slot on.
    auto next = std::ranges::find(line_, &ended, &place::owner);
    if (next == line_.end()) next = line_.begin();
    promise<void> grant = std::move(next->grant);
    line_.erase(next);
    lock.unlock();
    grant.set_value();
  }

  const std::size_t most_;
  mutable std::mutex mutex_;
  std::size_t in_use_ = 0;
  std::deque<place> line_;
};

}  // namespace detail

connection_limit::connection_limit(std::size_t most, excess_connections excess)
    : slots_(std::make_shared<detail::slot_pool>(most)), excess_(excess) {
  if (most == 0) throw error(std::errc::invalid_argument, "make a connection limit", "it must not be 0");
}

std::size_t connection_limit::in_use() const { return slots_->in_use(); }

void connection_limit::on_read(context& ctx, incoming connection) {
  const auto slot = std::make_shared<detail::slot_pool::claim>(slots_);
  connection.kept.push_back(slot);
  if (slot->granted().is_done()) return ctx.pass(std::move(connection));
  if (excess_ == excess_connections::refuse) {
    return log(log_level::debug, "refused " + connection.remote.to_string() + ": too many connections");
  }
  ctx.suspend_input();
  subscription granted =
      slot->granted().subscribe([this, &ctx](const result<void>& /*granted*/) { admit_waiter(ctx); });
  ctx.channel().set(slots_->waiter_of_listener,
                    std::make_shared<detail::slot_pool::waiter>(std::move(connection), std::move(granted),
                                                                ctx.begin_work()));
}

void connection_limit::admit_waiter(context& ctx) {
  const auto waiter = ctx.channel().get(slots_->waiter_of_listener).value_or(nullptr);
  if (!waiter) return;
  ctx.channel().set(slots_->waiter_of_listener, nullptr);
  ctx.pass(std::move(waiter->connection));  // A listener that has closed drops it.
  ctx.resume_input();
  // Those that the kernel has handed over behind it come in a later step.
  ctx.schedule({}, [work = std::move(waiter->work)] {});
}

}  // namespace sluice
