#include <sluice/channel/context.hpp>

#include "channel/offload/offload_link.hpp"

namespace sluice {

using detail::channel_core;
using detail::offload_link;

namespace {

constexpr std::uint16_t longest_name = 4095;

std::uint16_t checked_size(std::string_view name) {
  if (name.size() > longest_name) {
    throw error(std::errc::invalid_argument, "add a handler", "its name is longer than 4095 bytes");
  }
  return static_cast<std::uint16_t>(name.size());
}

task_function on_behalf_of(context& ctx, offload_link* link, task_function task) {
  return [&ctx, link, task = std::move(task)]() mutable {
    const offload_link::running_scope scope(link);
    try {
      task();
    } catch (...) {
      detail::report_exception(ctx);
    }
  };
}

}  // namespace

void detail::report_exception(context& ctx) noexcept {
  channel_core::raise_at(ctx, error::from_current_exception("handler " + channel_core::label_of(ctx)));
}

context::context(const detail::handler_kind& kind, std::string_view name)
    : kind_(&kind), name_size_(checked_size(name) & longest_name) {}

offload_link& context::link() const noexcept { return offload_link::around(*this); }

void context::pass_any(detail::message_ref message) {
  // A bridge takes every type, so the inlined hop misses it, yet it needs no search.
  if (gate_->is_open() && next_ != nullptr && next_->is_bridge_ && !next_->removed_) {
    return next_->kind_->reads.first.deliver(*next_, message);
  }
  is_offloaded_ ? link().pass(message) : core().pass(this, message);
}

void context::pass_any_event(detail::message_ref event) {
  if (!is_offloaded_) return core().pass_event(this, event);
  link().relay(
      [stored = stored_message(event)](context& bridge) { bridge.pass_any_event(stored.reference()); });
}

void context::pass_error(const error& failure) {
  is_offloaded_ ? link().pass_error(failure) : core().pass_error(this, failure);
}

void context::pass_input_error(const error& failure) {
  if (!is_offloaded_) return core().pass_input_error(*this, failure);
  link().relay([failure](context& bridge) { bridge.pass_input_error(failure); });
}

void context::flush() {
  if (is_offloaded_)
    return link().relay([](context& bridge) { bridge.core().flush(bridge.previous_); }, true);
  core().run_in_order([this](channel_core& self) {
    if (!self.is_torn_down()) self.flush(previous_);  // Otherwise this context is gone.
  });
}

bool context::is_writable() const noexcept { return (is_offloaded_ ? link().core() : core()).is_writable(); }

duration context::grace_left(time_point since) const noexcept { return core().grace_left(since); }

timer context::schedule(duration delay, task_function task) {
  return adopt(
      loop().schedule(delay, on_behalf_of(*this, is_offloaded_ ? &link() : nullptr, std::move(task))));
}

timer context::schedule_at_fixed_rate(duration first, duration period, task_function task) {
  return adopt(loop().schedule_at_fixed_rate(
      first, period, on_behalf_of(*this, is_offloaded_ ? &link() : nullptr, std::move(task))));
}

timer context::adopt(timer scheduled) {
  return (is_offloaded_ ? link().timers() : core().extras().timers).adopt(*this, std::move(scheduled));
}

channel context::channel() const noexcept { return sluice::channel(is_offloaded_ ? link().core() : core()); }

channel context::channel_to_end() {
  if (is_offloaded_) link().note_closed();
  return channel();
}

pipeline& context::pipeline() const noexcept { return is_offloaded_ ? link().core() : core(); }
event_loop& context::loop() const noexcept { return is_offloaded_ ? link().worker() : core().loop(); }

handler& context::handler() noexcept {
  context& holder = is_bridge_ && !removed_ ? offload_link::behind(*this).offloaded() : *this;
  return holder.kind_->handler_in(holder);
}

std::string_view context::name() const noexcept {
  return {reinterpret_cast<const char*>(this) + kind_->node_size, name_size_};
}

bool context::may_deliver_though_impeded() const noexcept {
  return is_offloaded_ ? link().may_deliver() : core().may_deliver_to(*this);
}

void context::yield() {
  if (removed_) return;
  suspend_input();
  schedule({}, [this] { resume_input(); });
}

void context::unread(bytes rest) {
  if (!rest.empty()) read_again(std::move(rest));
}

void context::read_again(bytes rest) {
  is_offloaded_ ? link().unread(std::move(rest)) : core().unread(*this, std::move(rest));
}

void context::suspend_input() { set_suspended(true); }
void context::resume_input() { set_suspended(false); }

void context::set_suspended(bool on) {
  if (is_offloaded_) return link().set_suspended(on);
  channel_core& owner = core();  // This checks the thread, for a bridge too.
  if (!is_bridge_) return owner.set_suspended(*this, on);
  offload_link::behind(*this).send_call(offload_link::job::call,
                                        [on](offload_link& link) { link.set_suspended(on); });
}

void context::set_held_bytes(std::size_t count) {
  is_offloaded_ ? link().set_held_bytes(count) : core().set_held_bytes(*this, count);
}

void context::pass_mark(output_mark mark) { core().walk_outbound(previous_, std::move(mark.walk_)); }

void context::flush_soon() { is_offloaded_ ? link().flush_soon() : core().flush_soon(*this); }

void context::begin_handshake() {
  if (!is_offloaded_) return core().begin_handshake(*this);
  const error misplaced(std::errc::not_supported, "begin a handshake", "an offloaded handler cannot");
  pass_error(misplaced);
  fail(misplaced);
}

void context::end_handshake() {
  if (!is_offloaded_) core().end_handshake(*this);
}

void context::end_input() {
  if (is_offloaded_) return link().relay([](context& bridge) { bridge.end_input(); });
  core().call_after(this, detail::hook::read_complete);  // It may be in the middle of a batch.
  core().pass_input_end(this);
}

bool context::reads_frames() const noexcept {
  if (is_offloaded_) return link().reads_frames();
  for (context* earlier = previous_; earlier != nullptr; earlier = earlier->previous_) {
    if (!earlier->removed_ && earlier->kind_->handler_in(*earlier).emits_frames()) return true;
  }
  return false;
}

}  // namespace sluice
