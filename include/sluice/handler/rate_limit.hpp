#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <utility>

#include <sluice/channel/handler.hpp>
#include <sluice/transport/datagram.hpp>

namespace sluice {

namespace detail {
class token_bucket;
class rate_account;
}  // namespace detail

struct rate_options {
  /// It must be given.
  std::uint64_t bytes_per_second = 0;

  /// How much may pass at once after a quiet time. With 0, a tenth of a second's worth.
  std::uint64_t burst = 0;
};

/// An allowance of bytes. All limiters that are given it, or a copy, share it: those that have more to move
/// than their part take equal turns, whichever loops they are on.
class rate_limit {
 public:
  /// Throws if there is no rate.
  explicit rate_limit(const rate_options& options);

 private:
  friend class detail::rate_account;

  std::shared_ptr<detail::token_bucket> bucket_;
};

namespace detail {

/// One limiter's dealings with its limit.
class rate_account {
 public:
  explicit rate_account(rate_limit limit) noexcept : bucket_(std::move(limit.bucket_)) {}

  /// How many of the `wanted` bytes may pass now. After an answer of 0, `on_turn` is called when some may.
  std::size_t take(context& ctx, std::size_t wanted, task_function on_turn);

 private:
  std::shared_ptr<token_bucket> bucket_;
  std::size_t credit_ = 0;
  timer turn_;
};

}  // namespace detail

// A limiter cuts the stream anywhere, so it goes in front of the framers. Given options, it has a limit of
// its own. For a limit on each channel and one on all together, add two.

/// Delivers input at the rate. Meanwhile the channel does not read, so the peer has to wait.
class read_limiter final : public reader<bytes, datagram> {
 public:
  explicit read_limiter(rate_limit shared) noexcept : account_(std::move(shared)) {}
  explicit read_limiter(const rate_options& options) : read_limiter(rate_limit(options)) {}
  read_limiter(read_limiter&&) = default;

  void on_added(context& ctx) override;
  void on_read(context& ctx, bytes input) override;
  void on_read(context& ctx, datagram misplaced) override;

 private:
  detail::rate_account account_;
};

/// Sends output at the rate. What waits counts for backpressure, and flushes, tracked writes and closes keep
/// their places behind it. Removing the limiter sends it at once.
class write_limiter final : public writer<chain, output_mark, datagram> {
 public:
  explicit write_limiter(rate_limit shared) noexcept : account_(std::move(shared)) {}
  explicit write_limiter(const rate_options& options) : write_limiter(rate_limit(options)) {}
  write_limiter(write_limiter&&) = default;

  void on_added(context& ctx) override;
  void on_write(context& ctx, chain output) override;
  void on_write(context& ctx, output_mark mark) override;
  void on_write(context& ctx, datagram misplaced) override;
  void on_removed(context& ctx) override;

 private:
  struct waiting_mark {
    std::uint64_t place;  ///< It is due when `released_` has come to this.
    output_mark mark;
  };

  bool is_clear() const noexcept { return waiting_.empty() && marks_.empty(); }
  std::size_t allowance(context& ctx, std::size_t wanted);
  void keep(chain output);
  void release(context& ctx);
  void report_backlog(context& ctx) const;

  detail::rate_account account_;
  chain waiting_;
  std::list<waiting_mark> marks_;  // An empty list allocates nothing.
  std::uint64_t released_ = 0;
  std::size_t uncounted_ = 0;  ///< The part of the largest waiting message that is no backlog.
};

}  // namespace sluice
