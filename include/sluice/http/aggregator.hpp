#pragma once

#include <cstddef>
#include <optional>

#include <sluice/codec/decoder.hpp>
#include <sluice/http/detail/gatherer.hpp>
#include <sluice/http/messages.hpp>

namespace sluice::http {

/// Behind a server's codec: passes on each `request` whole. It gives the `go_ahead`, and refuses a body that
/// is over the limit with 413.
class request_aggregator final : public reader<request_head&&, bytes, body_end>, public virtual per_channel {
 public:
  explicit request_aggregator(std::size_t max_body = default_frame_limit) noexcept : max_body_(max_body) {}

  void on_read(context& ctx, request_head&& head) override;
  void on_read(context& ctx, bytes piece) override;
  void on_read(context& ctx, body_end end) override;

 private:
  void refuse(context& ctx);

  std::size_t max_body_;
  std::optional<detail::message_gatherer<request>> current_;
  bool has_refused_ = false;
};

/// Behind a client's codec: passes on each `response` whole, and no interim ones. A body that is over the
/// limit is `errc::too_long`, and fails the channel.
class response_aggregator final : public reader<response_head&&, bytes, body_end>,
                                  public virtual per_channel {
 public:
  explicit response_aggregator(std::size_t max_body = default_frame_limit) noexcept : max_body_(max_body) {}

  void on_read(context& ctx, response_head&& head) override;
  void on_read(context& ctx, bytes piece) override;
  void on_read(context& ctx, body_end end) override;

 private:
  void give_up(context& ctx);

  std::size_t max_body_;
  std::optional<detail::message_gatherer<response>> current_;
};

}  // namespace sluice::http
