#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>

#include <sluice/channel/handler.hpp>
#include <sluice/handler/detail/rate_account.hpp>
#include <sluice/transport/datagram.hpp>

namespace sluice {

/// The rate of a `rate_limit`, or of one limiter.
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
  friend class read_limiter;
  friend class write_limiter;

  std::shared_ptr<detail::token_bucket> bucket_;
};

/// Delivers input at the rate. Meanwhile the channel does not read, so the peer has to wait.
///
/// It cuts the stream anywhere, so it goes in front of the framers. Given options, it has a limit of its own.
/// For a limit on each channel and one on all together, add two. All this holds for `write_limiter` too.
class read_limiter final : public reader<bytes, datagram>, public virtual per_channel {
 public:
  explicit read_limiter(rate_limit shared) noexcept;
  explicit read_limiter(const rate_options& options);
  read_limiter(read_limiter&&) = default;

  void on_added(context& ctx) override;
  void on_read(context& ctx, bytes input) override;
  void on_read(context& ctx, datagram misplaced) override;

 private:
  detail::rate_account account_;
};

/// Sends output at the rate. What waits counts for backpressure, and flushes, tracked writes and closes keep
/// their places behind it. Removing the limiter sends it at once.
class write_limiter final : public writer<chain, output_mark, datagram>, public virtual per_channel {
 public:
  explicit write_limiter(rate_limit shared) noexcept;
  explicit write_limiter(const rate_options& options);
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
