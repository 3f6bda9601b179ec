#pragma once

#include <cstddef>
#include <optional>

#include <sluice/codec/decoder.hpp>
#include <sluice/http/messages.hpp>

namespace sluice::http {

/// Joins the pieces of a body, up to a limit. It takes memory only for what has come, and copies nothing of a
/// body that fills most of one read.
class body_gatherer {
 public:
  explicit body_gatherer(std::size_t limit = default_frame_limit) noexcept : limit_(limit) {}

  // These two return false if the body is over the limit.
  bool admits(const headers& declaring) const noexcept;
  [[nodiscard]] bool add(bytes piece);

  bytes take() noexcept { return std::exchange(gathered_, {}); }

  /// A `status_error` with 413.
  error too_large() const;

 private:
  bytes gathered_;
  std::size_t limit_;
};

/// Behind a server's codec: passes on each `request` whole. It gives the `go_ahead`, and refuses a body that
/// is over the limit with 413.
class request_aggregator final : public reader<request_head&&, bytes, body_end> {
 public:
  explicit request_aggregator(std::size_t max_body = default_frame_limit) noexcept : body_(max_body) {}

  void on_read(context& ctx, request_head&& head) override;
  void on_read(context& ctx, bytes piece) override;
  void on_read(context& ctx, body_end end) override;

 private:
  void refuse(context& ctx, std::uint32_t number);

  std::optional<request> current_;
  body_gatherer body_;
  bool has_refused_ = false;
};

/// Behind a client's codec: passes on each `response` whole, and no interim ones. A body that is over the
/// limit is `errc::too_long`, and fails the channel.
class response_aggregator final : public reader<response_head&&, bytes, body_end> {
 public:
  explicit response_aggregator(std::size_t max_body = default_frame_limit) noexcept : body_(max_body) {}

  void on_read(context& ctx, response_head&& head) override;
  void on_read(context& ctx, bytes piece) override;
  void on_read(context& ctx, body_end end) override;

 private:
  void give_up(context& ctx);

  std::optional<response> current_;
  body_gatherer body_;
};

}  // namespace sluice::http
