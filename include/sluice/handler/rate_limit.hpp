#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include <sluice/channel/handler.hpp>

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
class read_limiter final : public reader<bytes> {
 public:
  explicit read_limiter(rate_limit shared) noexcept : account_(std::move(shared)) {}
  explicit read_limiter(const rate_options& options) : read_limiter(rate_limit(options)) {}
  read_limiter(read_limiter&&) = default;

  void on_added(context& ctx) override;
  void on_read(context& ctx, bytes input) override;

 private:
  detail::rate_account account_;
};

/// Sends output at the rate. What waits counts for backpressure, and is work in progress for the peer's FIN
/// and for a graceful shutdown.
///
/// After a flush or a tracked write, what waits goes in one piece when the rate has allowed all of it. A
/// `close`, `shutdown_output` or `fail` sends it at once, and so does removing the limiter.
class write_limiter final : public writer<chain> {
 public:
  explicit write_limiter(rate_limit shared) noexcept : account_(std::move(shared)) {}
  explicit write_limiter(const rate_options& options) : write_limiter(rate_limit(options)) {}

  void on_added(context& ctx) override;
  void on_write(context& ctx, chain output) override;
  void on_flush(context& ctx) override;
  void on_writability_changed(context& ctx) override;
  void on_close(context& ctx) override { let_go(ctx); }
  void on_removed(context& ctx) override { let_go(ctx); }

 private:
  bool is_clear() const noexcept { return unpaid_ == 0 && waiting_.empty(); }
  std::size_t allowance(context& ctx, std::size_t wanted);
  void take_turn(context& ctx);
  void keep(chain output);
  void let_go(context& ctx);
  void update_claims(context& ctx);

  detail::rate_account account_;
  chain waiting_;
  std::size_t uncounted_ = 0;  ///< The part of the largest waiting message that is no backlog.
  std::size_t unpaid_ = 0;     ///< What a flush put into the channel's queue ahead of the rate.
  write_hold hold_;
  read_pause pause_;
  work_token work_;
};

}  // namespace sluice
