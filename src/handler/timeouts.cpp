#include <sluice/handler/timeouts.hpp>

#include <string>
#include <utility>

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

void read_timeout::on_lasted(context& ctx, condition /*what*/, duration period, unsigned /*count*/) {
  const error failure = timed_out("read", "the peer has sent nothing", period);
  ctx.pass_error(failure);
  if (ctx.channel().is_open()) ctx.fail(failure);
}

void write_timeout::on_lasted(context& ctx, condition /*what*/, duration period, unsigned /*count*/) {
  const error failure = timed_out("write", "the peer has taken nothing", period);
  ctx.fail(failure);  // This sets the cause, but would wait for the peer to take the rest.
  ctx.pass_error(failure);
  ctx.abort();
}

}  // namespace sluice
