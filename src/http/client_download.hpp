#pragma once

#include <atomic>
#include <optional>

#include <sluice/http/aggregator.hpp>

#include "http/client_unpacker.hpp"

namespace sluice::http::detail {

/// The final response, between the channel and whoever takes it. The body waits as it came, and is
/// decompressed only as it is taken.
class client_download {
 public:
  // From the channel.

  void begin(response_head head, bool decompress);
  void add(bytes piece);
  void set_trailers(headers trailers) noexcept { trailers_ = std::move(trailers); }

  /// Only the first call counts. What has come is still given out, before any error.
  void end(const result<void>& outcome);

  /// Whether the channel should pause.
  bool is_full() const noexcept;

  // For the taker.

  const response_head& head() const noexcept { return *head_; }
  void read(promise<std::optional<bytes>> reader);
  void gather(promise<response> whole, std::size_t limit);

  /// For any thread.
  headers trailers() const { return is_complete_ ? trailers_ : headers(); }

  /// Gives the taker what there is. If the body proves malformed or too long, that is returned, for `spoil`.
  [[nodiscard]] result<void> serve();

  /// Drops what has come, and ends with this error whatever the end was.
  void spoil(const error& cause);

 private:
  result<bytes> next_piece();
  result<void> serve_reader();
  result<void> serve_gatherer();

  std::optional<response_head> head_;
  std::optional<client_unpacker> unpacker_;
  chain unread_;
  bytes spare_;            // It was meant for a reader that had been cancelled.
  bool was_read_ = false;  // Then the rest is shorter than the head declares.
  headers trailers_;
  std::optional<result<void>> outcome_;
  std::atomic<bool> is_complete_ = false;

  std::optional<promise<std::optional<bytes>>> reader_;
  std::optional<promise<response>> whole_;
  body_gatherer gathered_;
  std::size_t limit_ = 0;
};

}  // namespace sluice::http::detail
