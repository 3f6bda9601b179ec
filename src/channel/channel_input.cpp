// A channel's input: delivering it, holding it during a pause, and its end.

#include "channel/offload/offload_link.hpp"

namespace sluice::detail {
namespace {

/// The peer's FIN, while it waits behind held messages.
struct input_end {};

/// Empty input, which means nothing to any handler but the one that asked for it.
struct second_call {
  context* target;
};

/// An error in the input, while it waits behind the messages that came before it.
struct input_error {
  error failure;
};

}  // namespace

void channel_core::note_received(std::uint64_t count) noexcept {
  received_.add(count);
  if (!is_child_) loop_->counters().received_bytes.add(count);
}

void channel_core::transport_received(message_ref message) {
  if (transport_received_one(message)) call_all(hook::read_complete);
}

bool channel_core::transport_received_one(message_ref message) {
  note_received(message.type->size_hint(message.address));
  if (!is_live() && !feeds_handshake(nullptr)) {
    extras().last_input = loop_->now();
    return false;
  }
  if (input_is_impeded_ && hold_or_drop(nullptr, message)) return false;
  deliver(nullptr, message);
  return true;
}

void channel_core::transport_input_ended(system_result<void> how) {
  if (!how) return transport_failed(error(how.error(), "read"));
  input_ended_ = true;
  // After a failed send has taken the socket's error, the reset looks like a FIN.
  if (const channel_extras* more = extras_if_any(); more != nullptr && more->broken_by) return defer();
  is_live() || feeds_handshake(nullptr) ? pass_input_end(nullptr) : advance_close();
}

void channel_core::transport_failed(const error& cause) {
  input_ended_ = true;
  note_broken(cause);
}

void channel_core::pass(context* from, message_ref message) {
  if (!input_is_impeded_ || !hold_or_drop(from, message)) deliver(from, message);
}

void channel_core::deliver(context* from, message_ref message) {
  const handler_list::target next = handler_list::find_reader(handlers_.after(from), message.type);
  if (next.ctx == nullptr) return on_unhandled_read(message);
  const watchdog::scope watched = watch(*next.ctx, *loop_);
  next.via->deliver(*next.ctx, message);
}

bool channel_core::may_deliver_to(const context& ctx) const noexcept {
  return !is_blocked(ctx.previous_) && !holds_earlier_than(&ctx);
}

bool channel_core::has_plain_input(const context* only) const noexcept {
  const handler_list::target first =
      handler_list::find_reader(handlers_.after(nullptr), &message_type_of<bytes>);
  return first.ctx == only && may_deliver_to(*only) && !holds_earlier_than(nullptr);
}

void channel_core::on_unhandled_read(message_ref message) {
  pass_error(nullptr, unhandled(message, &handler_kind::reads));
}

bool channel_core::is_paused() const noexcept { return activating_ || is_paused_for_workers(); }

bool channel_core::is_paused_for_workers() const noexcept {
  const channel_extras* more = extras_if_any();
  if (more != nullptr && more->pauses.load(std::memory_order_relaxed) != 0) return true;
  // The loop acts on its own flag only, because it calls `update_input` when that changes.
  const bool unwritable =
      unwritable_.load() || (more != nullptr && more->inbox.made_unwritable && !loop_->is_current());
  // Writes that are held may be waiting for input.
  return unwritable && pauses_when_unwritable_.load(std::memory_order_relaxed) && !is_held();
}

[[gnu::noinline]] bool channel_core::is_blocked(const context* from) const noexcept {
  // A handshake is neither a message nor a reply, and what the program has written may be waiting for it.
  if (has_handshake_ ? activating_ || !feeds_handshake(from) : !is_live() || is_paused()) return true;
  if (has_handshake_ && has_bridge([](offload_link& link) { return link.is_recalling_input(); })) return true;
  const context* const end = has_handshake_ ? handshaker()->next_ : nullptr;
  for (const context* ctx = handlers_.after(from); ctx != end; ctx = ctx->next_) {
    if (ctx->suspended_) return true;
  }
  return false;
}

bool channel_core::holds_earlier_than(const context* from) const noexcept {
  const channel_extras* more = extras_if_any();
  return more != nullptr && more->held.has_earlier_than(from);
}

bool channel_core::hold_or_drop(context* from, message_ref message) {
  if (!feeds_handshake(from)) {
    if (is_live() && has_handshake_) refuse_early_input();
    if (!is_live()) return true;
  }
  if (!is_blocked(from) && !holds_earlier_than(from)) return false;
  extras().held.add(from, message);
  update_input();
  return true;
}

void channel_core::unread(context& ctx, bytes rest) {
  context* const from = awaits_handshake(ctx) ? handshaker()->previous_ : ctx.previous_;
  if (!is_live() && !feeds_handshake(from)) return;
  second_call mark{&ctx};
  extras().held.put_back(from, rest.empty() ? refer_to(mark) : refer_to(rest));
  update_input();
}

void channel_core::pass_input_error(context& from, const error& failure) {
  if (!holds_earlier_than(&from)) return pass_error(&from, failure);
  input_error mark{failure};
  extras().held.add(&from, refer_to(mark));
}

void channel_core::set_suspended(context& ctx, bool on) {
  if (ctx.suspended_ == on || (on && ctx.removed_)) return;
  ctx.suspended_ = on;
  on ? ++extras().suspensions : --extras().suspensions;
  update_input();
}

void channel_core::set_pause_when_unwritable(bool on) {
  pauses_when_unwritable_ = on;
  update_input();
}

void channel_core::update_input() {
  const channel_extras* more = extras_if_any();
  const bool holds = more != nullptr && !more->held.empty();
  input_is_impeded_ =
      !is_live() || is_paused() || holds || has_handshake_ || (more != nullptr && more->suspensions != 0);

  // A closing connection reads and discards, because unread input would turn its close into a reset.
  const bool discards = current_phase() == phase::closing && !input_ended_ && !feeds_handshake(nullptr);
  const bool wanted = discards || !input_is_impeded_ || (has_handshake_ && !holds && !is_blocked(nullptr));
  input_is_impeded_ |=
      loop_->watchdog() != nullptr;  // Only the longer way tells it which handler is running.
  if (more != nullptr) note_impediments(*more);
  if (wanted == receiving_ || current_phase() > phase::closing) return;
  receiving_ = wanted;
  set_receiving(wanted);
}

[[gnu::noinline]] void channel_core::note_impediments(const channel_extras& more) {
  if (!more.held.empty() && !is_blocked(more.held.next_source())) defer();
  if (more.write_failed && is_live() && is_blocked(nullptr)) defer();  // See `report_if_broken`.
  if (more.workers.empty()) return;
  for (context* ctx = handlers_.live_after(nullptr); ctx != nullptr; ctx = handlers_.live_after(ctx)) {
    if (ctx->is_bridge_) offload_link::behind(*ctx).wake_if_unpaused();
  }
}

void channel_core::deliver_held() {
  held_input& held = extras().held;
  bool batch_is_open = false;
  while (!held.empty() && !is_blocked(held.next_source())) {
    const held_input::entry next = held.take_next();
    update_input();
    if (const auto* mark = next.message.get_if<input_error>()) {
      pass_error(next.from, mark->failure);
    } else if (const auto* call = next.message.get_if<second_call>()) {
      batch_is_open = true;
      if (bytes none; !call->target->removed_) deliver(call->target->previous_, refer_to(none));
    } else if (next.message.get_if<input_end>() == nullptr) {
      batch_is_open = true;
      deliver(next.from, next.message.reference());
    } else if (held.empty() || held.next_message().get_if<input_end>() == nullptr ||
               held.next_source() != next.from) {
      // A handler's end of input and the FIN may both wait here, and each would let the other go first.
      if (std::exchange(batch_is_open, false)) call_all(hook::read_complete);
      pass_input_end(next.from);
    }
  }
  if (batch_is_open) call_all(hook::read_complete);
}

void channel_core::drop_held() {
  for (held_input& held = extras().held; !held.empty() && !feeds_handshake(held.next_source());) {
    const held_input::entry next = held.take_next();
    if (const auto* mark = next.message.get_if<input_error>()) log_error(mark->failure);
  }
}

void channel_core::pass_input_end(context* from) {
  input_end mark;
  // A pipeline that is between two protocols has nothing behind `from`, and its next handlers must get the
  // end too.
  const bool awaits_reader = handlers_.live_after(from) == nullptr && (from == nullptr || !from->is_bridge_);
  if (awaits_reader && input_is_impeded_ && hold_or_drop(from, refer_to(mark))) return;
  while (context* next = handlers_.live_after(from)) {
    if (input_is_impeded_ && hold_or_drop(from, refer_to(mark))) return;
    call_one(*next, hook::input_closed);
    if (next->in_handshake_) {
      return abort_and_report(
          error(std::errc::connection_reset, "handshake", "the peer closed the connection"));
    }
    if (next->is_bridge_) return watch_work();  // It goes on when it comes back.
    from = next;
  }
  // The last handler may have passed something on that now waits for such a one.
  if (input_is_impeded_ && holds_earlier_than(from) && hold_or_drop(from, refer_to(mark))) return;
  input_closed_.store(true);
  if (channel_extras* more = extras_.load()) {
    for (auto& each : take_waiting(more->input_closed)) each.set_value();
  }
  close_if_idle();
}

void channel_core::note_broken(const error& cause) {
  if (!extras().broken_by) extras().broken_by = cause;
  defer();
}

/// What the peer sent before its reset may be a reply that matters, so the error waits for that to be
/// delivered. It cannot wait for a pause once writes are failing, because their author must be stopped.
void channel_core::report_if_broken() {
  const channel_extras& more = extras();
  if (!more.broken_by) return;
  const bool input_is_delivered =
      input_ended_ && more.held.empty() && !has_bridge([](offload_link& link) { return link.is_busy(); });
  const bool connection_is_gone =
      *more.broken_by == std::errc::connection_reset || *more.broken_by == std::errc::broken_pipe;
  const bool cannot_wait = more.write_failed && (!connection_is_gone || is_blocked(nullptr));
  if (input_is_delivered || cannot_wait || !is_live()) abort_and_report(*more.broken_by);
}

}  // namespace sluice::detail
