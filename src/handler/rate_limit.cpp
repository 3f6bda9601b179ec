#include <sluice/handler/rate_limit.hpp>

#include <algorithm>

namespace sluice {
namespace {

void fail_as_misplaced(context& ctx, std::string_view cause) {
  const error misplaced(std::errc::invalid_argument, "add a rate limiter", cause);
  ctx.pass_error(misplaced);
  ctx.fail(misplaced);
}

void require_stream(context& ctx) {
  if (ctx.reads_frames()) fail_as_misplaced(ctx, "it would cut frames apart; add it in front of the framer");
}

constexpr std::string_view not_for_datagrams = "it is for streams, and cannot limit datagrams";

}  // namespace

read_limiter::read_limiter(rate_limit shared) noexcept : account_(std::move(shared.bucket_)) {}
read_limiter::read_limiter(const rate_options& options) : read_limiter(rate_limit(options)) {}
write_limiter::write_limiter(rate_limit shared) noexcept : account_(std::move(shared.bucket_)) {}
write_limiter::write_limiter(const rate_options& options) : write_limiter(rate_limit(options)) {}

void read_limiter::on_added(context& ctx) { require_stream(ctx); }
void read_limiter::on_read(context& ctx, datagram /*misplaced*/) {
  fail_as_misplaced(ctx, not_for_datagrams);
}
void write_limiter::on_write(context& ctx, datagram /*misplaced*/) {
  fail_as_misplaced(ctx, not_for_datagrams);
}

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
  report_backlog(ctx);
}

void write_limiter::on_write(context& ctx, output_mark mark) {
  if (is_clear()) return ctx.pass_mark(std::move(mark));
  marks_.push_back({.place = released_ + waiting_.size(), .mark = std::move(mark)});
  report_backlog(ctx);
}

void write_limiter::on_removed(context& ctx) {
  if (ctx.channel().state() != channel_state::closed) release(ctx);
}

void write_limiter::keep(chain output) {
  // As in the channel's own queue, one large message must not trip the write limit by itself.
  constexpr std::size_t most_counted = std::size_t{1} << 20;
  uncounted_ = std::max(uncounted_, output.size() - std::min(output.size(), most_counted));
  waiting_.append_compactly(std::move(output));
}

std::size_t write_limiter::allowance(context& ctx, std::size_t wanted) {
  return ctx.is_removed() ? wanted : account_.take(ctx, wanted, [this, &ctx] { release(ctx); });
}

/// A write or a mark can call back into this handler, so each is the last step of its round.
void write_limiter::release(context& ctx) {
  while (!is_clear()) {
    const std::size_t ahead_of_mark = marks_.empty() ? waiting_.size() : marks_.front().place - released_;
    if (ahead_of_mark == 0) {
      output_mark due = std::move(marks_.front().mark);
      marks_.pop_front();
      ctx.pass_mark(std::move(due));
      continue;
    }
    const std::size_t allowed = allowance(ctx, ahead_of_mark);
    if (allowed == 0) break;
    released_ += allowed;
    uncounted_ -= std::min(uncounted_, allowed);
    ctx.write(waiting_.take(allowed));
  }
  report_backlog(ctx);
}

void write_limiter::report_backlog(context& ctx) const {
  ctx.set_held_bytes(waiting_.size() - uncounted_ + (marks_.size() * sizeof(waiting_mark)));
}

}  // namespace sluice
