#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <sluice/http/client_request.hpp>

namespace sluice::http::detail {

/// A request's body, through all its attempts and redirects.
class client_upload {
 public:
  explicit client_upload(request_body body) noexcept : content_(std::move(body.content)) {}

  /// One that a `request_writer` gives.
  static client_upload written() noexcept;

  bool is_written() const noexcept { return is_written_; }
  bool exists() const noexcept { return length() != 0U; }
  std::optional<std::uint64_t> length() const noexcept;

  /// Whether it is written with that head as one `request`: it is small, and so needs no watching, and does
  /// not wait for a go-ahead.
  bool goes_with(const request_head& head) const noexcept;

  /// All of such a one.
  bytes share() const noexcept;

  /// Whether all of it is still here, for another attempt.
  bool is_intact() const noexcept { return !is_used_; }

  /// Writes all that there is so far, and gives the end if that is the whole body.
  std::optional<body_end> send(context& ctx);

  /// Drops it. From now on the request has none, and writers get `cause`.
  void close(const error& cause);
  bool is_closed() const noexcept { return end_cause_.has_value(); }

  // For a written one.

  void add(chain piece, promise<void> writer);
  void finish(headers trailers, promise<void> sent);
  void wake_writers();
  void note_sent();

 private:
  std::variant<bytes, file, source> content_;
  chain unsent_;
  std::optional<body_end> end_;
  std::vector<promise<void>> writers_;
  std::optional<promise<void>> sent_;
  std::optional<error> end_cause_;
  bool is_written_ = false;
  bool is_used_ = false;
};

}  // namespace sluice::http::detail
