#include <sluice/handler/rate_limit.hpp>

#include <algorithm>

namespace sluice {
namespace {

void require_stream(context& ctx) {
  if (!ctx.reads_frames()) return;
  const error misplaced(std::errc::invalid_argument, "add a rate limiter",
                        "it would cut frames apart; add it in front of the framer");
  ctx.pass_error(misplaced);
  ctx.fail(misplaced);
}

}  // namespace

void read_limiter::on_added(context& ctx) { require_stream(ctx); }

void read_limiter::on_read(context& ctx, bytes input) {
  while (!input.empty()) {
    const std::size_t allowed = account_.take(ctx, input.size(), [&ctx] { ctx.resume_input(); });
    allowed != 0 ? ctx.pass(input.take(allowed)) : ctx.suspend_input();
    if (!ctx.may_deliver()) return ctx.unread(std::move(input));
  }
}

void write_limiter::on_added(context& ctx) { require_stream(ctx); }

void write_limiter::on_write(context& ctx, chain output) {
  while (is_clear() && !output.empty()) {
    const std::size_t allowed = allowance(ctx, output.size());
    if (allowed == output.size()) return ctx.write(std::move(output));
    if (allowed == 0) break;
    ctx.write(output.take(allowed));
  }
  keep(std::move(output));
  update_claims(ctx);
}

void write_limiter::keep(chain output) {
  // As in the channel's own queue, one large message must not trip the write limit by itself.
  constexpr std::size_t most_counted = std::size_t{1} << 20;
  uncounted_ = std::max(uncounted_, output.size() - std::min(output.size(), most_counted));

  // A small part, or a small slice of a large block, would take more memory than it is counted for.
  constexpr std::size_t worth_linking = 4096;
  while (!output.empty()) {
    bytes part = output.take_part();
    if (part.size() < worth_linking || part.pins_larger_block()) {
      waiting_.append(part.view());
    } else {
      waiting_.append(std::move(part));
    }
  }
}

/// Tracked writes and failures rely on a flush to bring everything into the channel's queue. So it goes
/// there, and the channel holds it.
void write_limiter::on_flush(context& ctx) {
  if (waiting_.empty()) return;
  unpaid_ += waiting_.size();
  uncounted_ = 0;
  ctx.write(std::exchange(waiting_, {}));
  update_claims(ctx);
}

void write_limiter::on_writability_changed(context& ctx) {
  // The channel does not pause by itself while its writes are held.
  if (hold_ && !pause_ && !ctx.is_writable()) pause_ = ctx.pause_reading();
}

void write_limiter::let_go(context& ctx) {
  unpaid_ = 0;
  waiting_ = {};  // A flush came first, unless the channel was aborted.
  update_claims(ctx);
}

std::size_t write_limiter::allowance(context& ctx, std::size_t wanted) {
  return account_.take(ctx, wanted, [this, &ctx] { take_turn(ctx); });
}

void write_limiter::take_turn(context& ctx) {
  while (!is_clear() && ctx.channel().is_open()) {
    const std::size_t allowed = allowance(ctx, unpaid_ != 0 ? unpaid_ : waiting_.size());
    if (allowed == 0) break;
    if (unpaid_ != 0) {
      unpaid_ -= allowed;
    } else {
      uncounted_ -= std::min(uncounted_, allowed);
      ctx.write(waiting_.take(allowed));  // Last, because it can call back into this handler.
    }
  }
  update_claims(ctx);
}

void write_limiter::update_claims(context& ctx) {
  if (unpaid_ == 0) {
    hold_.release();
    pause_.release();
  } else if (!hold_) {
    hold_ = ctx.channel().hold_writes();
    on_writability_changed(ctx);
  }
  if (is_clear()) {
    work_.release();
  } else if (!work_) {
    work_ = ctx.begin_work();
  }
  ctx.set_held_bytes(waiting_.size() - std::min(waiting_.size(), uncounted_));
}

}  // namespace sluice
