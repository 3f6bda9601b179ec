#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include <sluice/compression/decompressor.hpp>
#include <sluice/http/detail/gatherer.hpp>

namespace sluice::http::detail {

/// A body between its channel and whoever reads or gathers it. It waits as it came, and is decompressed only
/// as it is taken. It knows no I/O.
class body_queue {
 public:
  /// A hop between threads costs more than a copy, so a reader elsewhere gets all that waits as one piece.
  enum class reach : std::uint8_t { one_piece, all_that_waits };
  enum class gathering : std::uint8_t { unfinished, whole, over_limit };

  static reach reach_of_caller(const executor& home) noexcept {
    return home.in_loop() ? reach::one_piece : reach::all_that_waits;
  }

  // From the channel.

  /// Before the first piece.
  void set_decompressor(std::optional<compression::decompressor> fitting) noexcept {
    decompressor_ = std::move(fitting);
  }
  void add(bytes piece);

  /// Only the first call counts. What has come is still given out, before any error.
  void end(const result<void>& outcome);

  /// Drops what has come, and ends with this error whatever the end was.
  void spoil(const error& cause);

  bool has_ended() const noexcept { return outcome_.has_value(); }
  const error* failure() const noexcept { return outcome_ && !*outcome_ ? &outcome_->error() : nullptr; }

  /// Whether it has ended, holds nothing, and has nobody waiting.
  bool is_spent() const noexcept {
    return outcome_ && unread_.empty() && compressed_.empty() && !reader_ && !gatherer_;
  }

  /// Whether the channel should pause.
  bool is_full() const noexcept;

  // For the taker. An error that a step returns is the decompressor's, and is for `spoil`.

  static error last_read_is_not_done();
  bool has_reader() const noexcept { return reader_ && !reader_->is_done(); }
  void read(promise<std::optional<bytes>> reader, reach wanted);
  [[nodiscard]] result<void> serve_reader();

  /// The gatherer of the rest, which knows the limit.
  const std::optional<body_gatherer>& gatherer() const noexcept { return gatherer_; }
  void start_gathering(std::size_t limit);

  /// False if what the head declares is over the limit already.
  bool may_fit(const headers& declaring) noexcept { return was_read_ || gatherer_->admits(declaring); }
  [[nodiscard]] result<gathering> gather();
  bytes take_gathered() noexcept { return std::exchange(gatherer_, std::nullopt)->take(); }

  // With these two, the next taker gets what an earlier one has given up.
  void stop_gathering();
  void put_back(bytes piece) { unread_.prepend(std::move(piece)); }

  /// Whether a taker has met the end of a whole body. Any thread may ask.
  bool is_exhausted() const noexcept { return is_exhausted_.load(std::memory_order_acquire); }

 private:
  result<bytes> next_piece();
  result<bytes> next_decompressed();
  bytes with_all_that_waits(bytes first);

  chain unread_;
  chain compressed_;  // It follows what is unread.
  std::optional<compression::decompressor> decompressor_;
  std::optional<result<void>> outcome_;
  std::optional<promise<std::optional<bytes>>> reader_;
  std::optional<body_gatherer> gatherer_;
  reach reach_ = reach::one_piece;
  bool was_read_ = false;  // Then the rest is shorter than the head declares.
  std::atomic<bool> is_exhausted_ = false;
};

}  // namespace sluice::http::detail
