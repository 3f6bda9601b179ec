#pragma once

// One connection of HTTP/1.1, in its pool and on loan.

#include <functional>
#include <memory>

#include <sluice/bootstrap/lease.hpp>
#include <sluice/buffer/pooled_memory.hpp>
#include <sluice/http/versions.hpp>

#include "http/client/client_attempt.hpp"

namespace sluice::http::detail {

/// Stays behind a connection's codec, and ends it quietly for whatever happens between exchanges.
struct connection_keeper final : handler {
  void on_active(context& ctx) override {
    idle_since = ctx.loop().now();
    if (const auto offer = std::exchange(claim, nullptr); offer && offer(ctx.pipeline())) {
      is_claimed = true;
      return (void)ctx.pipeline().remove(ctx);
    }
    ctx.pipeline().add_before(ctx, codec);
  }
  void on_error(context& ctx, const error& failure) override {
    is_lent ? ctx.pass_error(failure) : ctx.fail(failure);
  }

  std::function<bool(pipeline&)> claim;
  std::shared_ptr<client_codec> codec;
  time_point idle_since;
  bool is_claimed = false;
  bool is_lent = false;
  bool was_used = false;
};

using kept_connection = std::shared_ptr<connection_keeper>;

class connection_loan final : public channel_loan, public pooled {
 public:
  connection_loan(lease<kept_connection> leased, time_point asked_at)
      : leased_(std::move(leased)),
        connection_(leased_.channel()),
        keeper_(leased_.session()),
        may_be_stale_(keeper_->was_used || keeper_->idle_since < asked_at) {}

  ~connection_loan() override {
    if (!leased_) return;
    if (keeper_->is_claimed) connection_.close();
    std::exchange(keeper_->is_lent, false) ? connection_.abort() : leased_.release();
  }

  /// Closes the connection if it was idle at that time already.
  bool discard_if_idle_at(time_point when) {
    const bool is_old = keeper_->idle_since < when;
    if (is_old) connection_.close();
    return is_old;
  }

  channel begin() override {
    keeper_->is_lent = true;
    return connection_;
  }

  channel claimed() const override { return keeper_->is_claimed ? connection_ : channel(); }

  void give_back() override {
    keeper_->is_lent = false;
    keeper_->was_used = true;
    keeper_->idle_since = connection_.loop().now();
    if (!keeper_->codec->is_reusable()) connection_.close();
    leased_.release();
  }

  request_fate fate_after(const error& failure) const override {
    const bool is_stale =
        may_be_stale_ && is_loss_of_connection(failure) && !keeper_->codec->has_response_begun();
    return is_stale ? request_fate::stale_connection : request_fate::unknown;
  }

 private:
  lease<kept_connection> leased_;
  const channel connection_;
  const kept_connection keeper_;
  const bool may_be_stale_;
};

}  // namespace sluice::http::detail
