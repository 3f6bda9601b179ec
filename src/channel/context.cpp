#include <sluice/channel/context.hpp>

#include <limits>

#include "channel/channel_core.hpp"

namespace sluice {
namespace {

std::uint16_t checked_size(std::string_view name) {
  if (name.size() > std::numeric_limits<std::uint16_t>::max()) {
    throw error(std::errc::invalid_argument, "add a handler", "its name is longer than 65535 bytes");
  }
  return static_cast<std::uint16_t>(name.size());
}

task_function reporting_to(context& ctx, task_function task) {
  return [&ctx, task = std::move(task)]() mutable {
    try {
      task();
    } catch (...) {
      detail::report_exception(ctx);
    }
  };
}

}  // namespace

void detail::report_exception(context& ctx) noexcept {
  channel_core::of(ctx).raise_at(ctx,
                                 error::from_current_exception("handler " + channel_core::label_of(ctx)));
}

context::context(const detail::handler_kind& kind, std::string_view name)
    : kind_(&kind), name_size_(checked_size(name)) {}

void context::pass_any(detail::message_ref message) { core().pass(this, message); }
void context::pass_any_event(detail::message_ref event) { core().pass_event(this, event); }
void context::pass_error(const error& failure) { core().pass_error(this, failure); }

void context::flush() {
  core().run_in_order([this](detail::channel_core& self) { self.flush(previous_); });
}

bool context::is_writable() const noexcept { return core().is_writable(); }

timer context::schedule(duration delay, task_function task) {
  return core().adopt_timer(*this, loop().schedule(delay, reporting_to(*this, std::move(task))));
}

timer context::schedule_at_fixed_rate(duration first, duration period, task_function task) {
  return core().adopt_timer(
      *this, loop().schedule_at_fixed_rate(first, period, reporting_to(*this, std::move(task))));
}

channel context::channel() const noexcept { return sluice::channel(core()); }
pipeline& context::pipeline() const noexcept { return core(); }
event_loop& context::loop() const noexcept { return core().loop(); }
handler& context::handler() noexcept { return kind_->handler_in(*this); }

std::string_view context::name() const noexcept {
  return {reinterpret_cast<const char*>(this) + kind_->node_size, name_size_};
}

bool context::may_deliver_though_impeded() const noexcept { return core().may_deliver_to(*this); }
void context::unread(bytes rest) { core().unread(*this, std::move(rest)); }
void context::pass_input_error(const error& failure) { core().pass_input_error(*this, failure); }
void context::suspend_input() { core().set_suspended(*this, true); }
void context::resume_input() { core().set_suspended(*this, false); }
void context::set_held_bytes(std::size_t count) { core().set_held_bytes(*this, count); }

bool context::reads_frames() const noexcept {
  for (context* earlier = previous_; earlier != nullptr; earlier = earlier->previous_) {
    if (!earlier->removed_ && earlier->handler().emits_frames()) return true;
  }
  return false;
}

}  // namespace sluice
