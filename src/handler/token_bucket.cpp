// The arithmetic of rate limits. A limiter books the bucket's next free time and sets a timer for it. Each
// has one booking at most, so they take turns, and no loop has to wake another.

#include <algorithm>
#include <atomic>
#include <mutex>

#include <sluice/handler/rate_limit.hpp>

namespace sluice {
namespace detail {

class token_bucket {
 public:
  struct booking {
    std::size_t size;
    time_point due;
  };

  token_bucket(std::uint64_t rate, std::uint64_t burst)
      : rate_(rate), burst_time_(time_for(burst)), round_(std::clamp<std::uint64_t>(rate / 100, 1, burst)) {}

  booking book(std::size_t wanted, time_point now) {
    // Those who wait divide a round, so that a newcomer's turn comes soon however many they are.
    constexpr std::uint64_t smallest_turn = 1024;
    const std::uint64_t turn =
        std::max(round_ / std::max<std::size_t>(waiting, 1), std::min(round_, smallest_turn));
    const std::size_t size = std::min<std::uint64_t>(wanted, turn);

    const std::scoped_lock lock(mutex_);
    booked_until_ = std::max(booked_until_, now - burst_time_) + time_for(size);
    return {.size = size, .due = booked_until_};
  }

  std::atomic<std::size_t> waiting = 0;

 private:
  duration time_for(std::uint64_t size) const {
    return std::chrono::duration<double, std::nano>(static_cast<double>(size) * 1e9 /
                                                    static_cast<double>(rate_));
  }

  const std::uint64_t rate_;
  const duration burst_time_;
  const std::uint64_t round_;  // Ten milliseconds' worth, which is well above the resolution of timers.

  std::mutex mutex_;
  time_point booked_until_ = time_point::min();
};

std::size_t rate_account::take(context& ctx, std::size_t wanted, task_function on_turn) {
  if (turn_.is_pending()) return 0;
  if (credit_ == 0) {
    const time_point now = ctx.loop().now();
    const token_bucket::booking booked = bucket_->book(wanted, now);
    credit_ = booked.size;
    if (booked.due > now) {
      ++bucket_->waiting;
      const auto leave = [bucket = bucket_](token_bucket* /*same*/) { --bucket->waiting; };
      std::unique_ptr<token_bucket, decltype(leave)> place(bucket_.get(), leave);
      turn_ = ctx.schedule(booked.due - now,
                           [place = std::move(place), on_turn = std::move(on_turn)]() mutable { on_turn(); });
      return 0;
    }
  }
  const std::size_t taken = std::min(wanted, credit_);
  credit_ -= taken;
  return taken;
}

}  // namespace detail

rate_limit::rate_limit(const rate_options& options) {
  const std::uint64_t rate = options.bytes_per_second;
  if (rate == 0)
    throw error(std::errc::invalid_argument, "make a rate limit", "bytes_per_second must not be 0");
  bucket_ = std::make_shared<detail::token_bucket>(
      rate, options.burst != 0 ? options.burst : std::max<std::uint64_t>(rate / 10, 1));
}

}  // namespace sluice
