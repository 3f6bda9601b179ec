#pragma once

// Internal: joining the pieces of a message.

#include <concepts>
#include <cstddef>
#include <utility>

#include <sluice/http/messages.hpp>

namespace sluice::http::detail {

/// Writes a `go_ahead`, if the client waits for one.
inline void ask_for_body(context& ctx, const request_head& head) {
  if (head.expects_continue() && ctx.channel().is_open()) ctx.write(go_ahead{head.number});
}

/// Joins the pieces of a body, up to a limit. It takes memory in proportion to what has come, and copies
/// nothing of a body that fills most of one read.
class body_gatherer {
 public:
  explicit body_gatherer(std::size_t limit) noexcept : limit_(limit) {}

  // These two return false if the body is over the limit.
  bool admits(const headers& declaring) noexcept;
  [[nodiscard]] bool add(bytes piece);

  bytes take() noexcept { return std::exchange(gathered_, {}); }

  /// A `status_error` with 413.
  error too_large() const;

 private:
  bytes gathered_;
  std::size_t limit_;
  std::size_t declared_ = 0;
};

/// A `request` or a `response` from its head until it is whole.
template <class Whole>
class message_gatherer {
 public:
  template <class Head>
  message_gatherer(Head&& head, std::size_t limit) noexcept
      : whole_(std::forward<Head>(head)), body_(limit) {}

  // These two return false if the body is over the limit.
  [[nodiscard]] bool begin(context& ctx) {
    if (!body_.admits(whole_.headers)) return false;
    whole_.shrink_to_fit();
    if constexpr (std::same_as<Whole, request>) ask_for_body(ctx, whole_);
    return true;
  }
  [[nodiscard]] bool add(bytes piece) { return body_.add(std::move(piece)); }

  Whole finish(headers trailers) {
    whole_.body = body_.take();
    whole_.trailers = std::move(trailers);
    whole_.trailers.shrink_to_fit();
    return std::move(whole_);
  }

  /// It has no body so far.
  Whole& message() noexcept { return whole_; }
  error too_large() const { return body_.too_large(); }

 private:
  Whole whole_;
  body_gatherer body_;
};

}  // namespace sluice::http::detail
