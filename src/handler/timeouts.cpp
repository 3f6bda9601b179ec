#include <sluice/handler/timeouts.hpp>

#include <string>
#include <utility>

#include <sluice/base/require.hpp>

#include "channel/channel_core.hpp"

namespace sluice {
namespace {

error timed_out(std::string_view doing, std::string_view what, duration period) {
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(period).count();
  return {std::errc::timed_out, doing, std::string(what) + " for " + std::to_string(milliseconds) + " ms"};
}

}  // namespace

idle_monitor::idle_monitor(const idle_options& options) {
  watch_for(condition::no_input, options.reading);
  watch_for(condition::no_output, options.writing);
  watch_for(condition::no_traffic, options.both);
}

void idle_monitor::on_lasted(context& ctx, condition what, duration /*period*/, unsigned count) {
  ctx.pass_event(idle_event{.kind = idle_kind{std::to_underlying(what)}, .count = count});
}

read_timeout::read_timeout(duration limit) {
  watch_for(condition::no_input, checked_timeout(limit, "its limit", "make a read_timeout"));
}

void read_timeout::on_lasted(context& ctx, condition /*what*/, duration period, unsigned count) {
  const error failure = timed_out("read", "the peer has sent nothing", period);
  ctx.pass_error(failure);
  const auto fail_if_open = [failure](detail::channel_core& core) {
    if (core.channel().is_open()) core.channel().fail(failure);
  };
  // An offloaded handler has one period for its last word.
  detail::channel_core& core = detail::channel_core::of(ctx);
  count == 1 ? core.run_after_errors(fail_if_open) : core.run_in_order(fail_if_open);
}

write_timeout::write_timeout(duration limit) {
  watch_for(condition::stuck_output, checked_timeout(limit, "its limit", "make a write_timeout"));
}

void write_timeout::on_lasted(context& ctx, condition /*what*/, duration period, unsigned /*count*/) {
  const error failure = timed_out("write", "the peer has taken nothing", period);
  ctx.fail(failure);  // This sets the cause, but would wait for the peer to take the rest.
  ctx.pass_error(failure);
  ctx.abort();
}

}  // namespace sluice
