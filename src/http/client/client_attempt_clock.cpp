// An attempt's timeouts, on one timer that the pieces of a body do not touch.

#include <algorithm>

#include "http/client/client_attempt.hpp"

namespace sluice::http::detail {

std::optional<client_attempt::awaited_step> client_attempt::what_is_awaited() const {
  if (pause_)
    return std::nullopt;  // The server may have stopped reading only because its answer is not read.
  if (sending_ != sending::done && sending_ != sending::withheld) {
    // The server may need more of the request before it can say anything.
    if (ctx_->channel().queued_bytes() == 0) return std::nullopt;
    return {{options_.stall_timeout, "send a request", "timed out, as the server has stopped reading"}};
  }
  if (receiving_ == receiving::head) return {{options_.head_timeout, "wait for a response", "timed out"}};
  return {{options_.stall_timeout, "read a response", "timed out in the middle of its body"}};
}

/// The kernel can hold much of a body for a slow server, and only a look shows that it still moves.
void client_attempt::check_time() {
  note_reads();
  const std::optional<awaited_step> step = what_is_awaited();
  if ((output_ && output_->has_moved(ctx_->channel())) || !step) note_progress();

  const duration left = step ? step->limit - (ctx_->loop().now() - progress_) : duration::max();
  if (left > duration()) return look_again(left);
  end(std::unexpected(error(std::errc::timed_out, step->doing, step->complaint)));
}

/// Not `ctx.schedule`, whose bookkeeping would cost more than the timer. `leave` cancels it.
void client_attempt::look_again(duration left) {
  const duration often = std::min(options_.head_timeout, options_.stall_timeout) / 4;
  alarm_ = ctx_->loop().schedule(std::min(left, often), [this] { check_time(); });
}

}  // namespace sluice::http::detail
