// The worker's side of an offloaded handler.

#include <sluice/base/require.hpp>
#include <sluice/buffer/buffer.hpp>

#include "channel/offload/offload_link.hpp"

namespace sluice::detail {

offload_link* offload_link::running() noexcept {
  return static_cast<offload_link*>(this_thread_marks.offloaded_handler);
}

offload_link& offload_link::around(const context& offloaded) noexcept {
  auto& link = static_cast<offload_link&>(*offloaded.gate_);
  require(link.worker().is_current(), wrong_thread_rule);
  return link;
}

void offload_link::receive(message_batch& batch) {
  incoming_.append(batch);
  run();
}

void offload_link::run() {
  const running_scope scope(this);
  is_in_batch_ = true;
  notice_inserts();
  std::size_t done = 0;
  std::size_t done_writes = 0;
  while (true) {
    const bool input_waits = unread_ || !stalled_.empty();
    const bool blocked = is_blocked();
    if (unread_ && !blocked) {
      bytes rest = *std::exchange(unread_, std::nullopt);
      if (!rest.empty() || !handler_->removed_) read(refer_to(rest));
      continue;
    }
    message_batch& from = input_waits && !blocked ? stalled_ : incoming_;
    if (from.empty()) break;
    message_batch::record& next = from.front();
    if (blocked && job{next.kind} <= job::input_call) {
      stalled_.take_front(incoming_);
      continue;
    }
    perform(next);
    done += next.charge;
    if (job{next.kind} == job::write) done_writes += next.charge;
    from.pop();
  }
  if (wants_flush()) {
    handler_->wants_flush_ = false;
    call_outbound({});
  }
  is_in_batch_ = false;
  if (wants_flush()) run_again();
  if (unread_ || !stalled_.empty()) awaits_unpause_ = !handler_->suspended_ && verdicts_awaited_ == 0;
  if (handler_) partial_input_.store(handler_->handler().partial_input(), std::memory_order_relaxed);
  done_write_charge_ += done_writes;
  done_charge_ += done;
}

bool offload_link::wants_flush() const noexcept {
  return handler_ && handler_->wants_flush_ && !handler_->removed_ && !refuses_writes_;
}

bool offload_link::is_blocked() const noexcept {
  return handler_ && !handler_->removed_ && !drops_input_ &&
         (handler_->suspended_ || verdicts_awaited_ != 0 || is_paused());
}

[[gnu::always_inline]] inline void offload_link::perform(message_batch::record& next) {
  if (!handler_) return;
  switch (job{next.kind}) {
    case job::read: return with_message(next, [this](message_ref message) { read(message); });
    case job::write: return encode(next.message());
    case job::event: {
      const handler_list::target to = handler_list::find_observer(handler_.get(), next.type());
      if (to.ctx != nullptr) to.via->deliver(*to.ctx, next.message());
      return relay([event = stored_message(next.message())](context& bridge) {
        bridge.pass_any_event(event.reference());
      });
    }
    default: return (*any_message(next.message()).get_if<worker_call>())(*this);
  }
}

void offload_link::read(message_ref message) {
  if (drops_input_) return;
  if (input_is_early_) [[unlikely]] {
    drops_input_ = true;
    return relay([](context& bridge) { channel_core::of(bridge).refuse_early_input(); });
  }
  const handler_list::target to = handler_list::find_reader(handler_.get(), message.type);
  if (to.ctx == nullptr) return pass(message);
  const watchdog::scope watched = channel_core::watch(*to.ctx, worker());
  to.via->deliver(*to.ctx, message);
}

void offload_link::encode(message_ref message) {
  const std::shared_ptr<write_tracker> tracker = std::move(tracker_);
  if (tracker) relay([tracker](context& bridge) { bridge.core().restart_tracking(*tracker); });
  const std::size_t writes_before = writes_made_;
  const handler_list::target to = handler_list::find_writer(handler_.get(), message.type);
  is_writing_ = true;
  write_kind_ = errand::encoded_write;
  try {
    to.ctx != nullptr ? to.via->deliver(*to.ctx, message) : write(message);
  } catch (...) {
    relay([failure = error::from_current_exception("write " + name_of(*message.type->id)), tracker,
           is_partial = writes_made_ != writes_before](context& bridge) {
      channel_core::of(bridge).fail_offloaded_write(failure, tracker, is_partial);
    });
  }
  is_writing_ = false;
  write_kind_ = errand::offloaded_write;
}

void offload_link::call_hook(hook what) {
  if (what == hook::added) {
    self_ = shared_from_this();
    worker().residents().add(*this, shutdown_stage::draining_clients);
  }
  if (what == hook::inactive) drops_input_ = true;
  if (what != hook::input_closed || !drops_input_) channel_core::call_one(*handler_, what);
  if (what == hook::input_closed) {
    relay([](context& bridge) { channel_core::of(bridge).pass_input_end(&bridge); });
  } else if (what == hook::read_complete && std::exchange(has_passed_, false)) {
    relay([](context& bridge) { channel_core::of(bridge).call_after(&bridge, hook::read_complete); });
  }
}

void offload_link::call_outbound(const outbound_walk& walk) {
  is_writing_ = true;
  try {
    if (handler_->is_writer()) write_kind_ = errand::encoded_write;
    if (!handler_->removed_) channel_core::invoke(*handler_, hook::flush);
    write_kind_ = errand::offloaded_write;
    if (!handler_->removed_ && walk.is_clean_end) channel_core::invoke(*handler_, hook::output_closing);
  } catch (...) {
    write_kind_ = errand::offloaded_write;
    relay([failure = error::from_current_exception("flush"), tracker = walk.tracker](context& bridge) {
      channel_core::of(bridge).fail_offloaded_write(failure, tracker, true);
    });
  }
  is_writing_ = false;
}

void offload_link::continue_walk(outbound_walk walk) {
  if (walk.ends_input) drops_input_ = true;
  call_outbound(walk);
  if (walk.ends_output) refuses_writes_ = true;
  relay([walk = std::move(walk)](context& bridge) {
    channel_core::of(bridge).walk_outbound(bridge.previous_, walk);
  });
}

void offload_link::flush_soon() {
  handler_->wants_flush_ = true;
  run_again();
}

void offload_link::flush_handler() {
  const errand outer_kind =
      std::exchange(write_kind_, handler_->is_writer() ? errand::encoded_write : write_kind_);
  if (!refuses_writes_) channel_core::call_one(*handler_, hook::flush);
  write_kind_ = outer_kind;
}

void offload_link::remove_handler() {
  if (handler_->removed_) return;
  flush_handler();
  if (handler_->removed_) return;
  handler_->removed_ = true;
  relay([](context& bridge) { behind(bridge).source_ = nullptr; });
  try {
    channel_core::invoke(*handler_, hook::removed);
  } catch (...) {
    report_exception(*handler_);
  }
  timers_.cancel_all_of(*handler_);
  set_held_bytes(0);
}

void offload_link::leave_worker() {
  note_closed();  // The bridge has gone, so there is nowhere for anything to go.
  remove_handler();
  unread_.reset();
  handler_.reset();
  unlink();
  self_.reset();
}

void offload_link::drain() {
  core_->run_on_loop([](channel_core& channel) { static_cast<resident&>(channel).drain(); });
}

void offload_link::evict() {
  core_->run_on_loop([failure = error(errc::stopped, "run a handler on " + worker().name())](
                         channel_core& channel) { channel.abort_and_report(failure); });
  note_closed();
  channel_core::call_one(*handler_, hook::inactive);
  remove_handler();
  unlink();
  const std::shared_ptr<offload_link> last = std::move(self_);
}

/// Within a batch the courier wakes the loop, once, at the end.
inbox_ticket offload_link::ticket(errand kind) const noexcept {
  return {.kind = kind, .place = bridge_place_, .is_piece = is_writing_, .wakes_loop = !is_in_batch_};
}

/// Outside a batch, what a writer sends is taken for earlier writes that it held back.
errand offload_link::write_kind() const noexcept {
  return !is_in_batch_ && handler_->kind_->may_hold_writes ? errand::encoded_write : write_kind_;
}

bool offload_link::write_text(std::string_view text) {
  if (handler_->removed_ || (refuses_writes_ && !is_writing_)) return false;
  if (!core_->enqueue_text(ticket(write_kind()), &message_type_of<chain>, text)) return false;
  ++writes_made_;
  return true;
}

void offload_link::write(message_ref message) {
  ++writes_made_;
  // From the tail, it is refused and reported as any write after a close is.
  if (refuses_writes_ && !is_writing_) return (void)core_->enqueue({.kind = errand::write}, message);
  core_->enqueue(ticket(write_kind()), message);
}

void offload_link::pass(message_ref message) {
  if (drops_input_) return;
  has_passed_ = true;
  const std::optional<std::string_view> text = short_text_in(message);
  text ? core_->enqueue_text(ticket(errand::offloaded_read), message.type, *text)
       : core_->enqueue(ticket(errand::offloaded_read), message);
}

void offload_link::await_verdict(const std::optional<error>& failure) {
  channel_call call = [self = shared_from_this(), failure](channel_core& channel) {
    if (self->bridge_ == nullptr) return failure ? channel.log_error(*failure) : void();
    if (failure) channel.pass_input_error(*self->bridge_, *failure);
    ++self->verdicts_owed_;
    channel.update_input();
  };
  ++verdicts_awaited_;
  if (!core_->enqueue(ticket(errand::offloaded_call), refer_to(call)) && failure) core_->log_error(*failure);
}

void offload_link::notice_inserts() {
  const unsigned inserts = core_->extras().inserts_from_afar.load(std::memory_order_relaxed);
  if (std::exchange(inserts_noticed_, inserts) != inserts && handler_) await_verdict();
}

void offload_link::relay(std::move_only_function<void(context&)> call, bool at_once) {
  channel_call guarded = [self = shared_from_this(),
                          call = std::move(call)](channel_core& /*channel*/) mutable {
    if (self->bridge_ != nullptr) call(*self->bridge_);
  };
  inbox_ticket how = ticket(errand::offloaded_call);
  how.wakes_loop |= at_once;
  core_->enqueue(how, refer_to(guarded));
}

void offload_link::unread(bytes rest) {
  if (unread_) rest.append(std::move(*unread_));
  unread_ = std::move(rest);
  unread_->shrink_to_fit();
}

void offload_link::set_suspended(bool on) {
  if (handler_->suspended_ == on) return;
  handler_->suspended_ = on;
  if (!on) run_again();
}

/// By way of the loop, so that what waits is done later and not from inside the caller.
void offload_link::run_again() {
  if (is_in_batch_) return;
  relay([](context& bridge) { behind(bridge).send_call(job::call, [](offload_link& /*link*/) {}); });
}

void offload_link::set_held_bytes(std::size_t count) {
  relay([count](context& bridge) {
    behind(bridge).held_by_handler_ = count;
    behind(bridge).update_bridge();
  });
}

}  // namespace sluice::detail
