// The loop's side of an offloaded handler.

#include <algorithm>

#include "channel/offload/offload_link.hpp"

namespace sluice::detail {
namespace {

using job = offload_link::job;

/// It takes every read and event, also of types that the handler skips, so that none overtakes.
class bridge_handler : public reader<any_message>, public observer<any_message> {
 public:
  bridge_handler(scheduler& where, node_pointer offloaded, const offload_options& options)
      : where_(&where),
        emits_frames_(offloaded->handler().emits_frames()),
        offloaded_(std::move(offloaded)),
        options_(options) {}

  offload_link& link() const noexcept { return *link_; }

  void on_added(context& ctx) noexcept override {
    link_ = std::make_shared<offload_link>(ctx, choose_worker(ctx), std::move(offloaded_), options_);
    link_->send_hook(hook::added);
  }

  void on_read(context& /*ctx*/, any_message message) override {
    link_->send(job::read, message.reference());
  }

  /// The event's walk ends here, so it may be moved.
  void on_event(context& /*ctx*/, const any_message& event) override {
    link_->send(job::event, event.reference());
  }

  void on_error(context& /*ctx*/, const error& failure) override { link_->send_error(failure); }

  void on_active(context& /*ctx*/) override { link_->send_hook(hook::active); }
  void on_read_complete(context& /*ctx*/) override { link_->send_hook(hook::read_complete); }
  void on_input_closed(context& /*ctx*/) override { link_->send_hook(hook::input_closed); }
  void on_input_recalled(context& /*ctx*/) override { link_->recall_input(); }
  void on_writability_changed(context& /*ctx*/) override { link_->send_hook(hook::writability_changed); }
  void on_shutdown(context& /*ctx*/) override { link_->begin_draining(); }
  void on_inactive(context& /*ctx*/) override { link_->send_hook(hook::inactive); }
  void on_removed(context& /*ctx*/) override { link_->detach(); }
  bool emits_frames() const noexcept override { return emits_frames_; }
  std::size_t partial_input() const noexcept override { return link_->partial_input(); }

 private:
  loop_core& choose_worker(context& ctx) const {
    auto& chosen = channel_core::of(ctx).extras().workers;
    const auto known = std::ranges::find(chosen, where_, &chosen_worker::among);
    if (known != chosen.end()) return *known->worker;
    chosen.push_back({.among = where_, .worker = counted(loop_core::of(where_->next()))});
    return *chosen.back().worker;
  }

  scheduler* where_;
  bool emits_frames_;
  node_pointer offloaded_;
  offload_options options_;
  std::shared_ptr<offload_link> link_;
};

class writing_bridge final : public bridge_handler, public writer<any_message> {
 public:
  using bridge_handler::bridge_handler;

  void on_write(context& /*ctx*/, any_message message) override {
    link().send(job::write, message.reference());
  }
};

}  // namespace

node_pointer new_bridge_node(std::string_view name, scheduler& where, node_pointer offloaded,
                             const offload_options& options) {
  return channel_core::as_bridge(channel_core::kind_of(*offloaded).writes.first.type != nullptr
                                     ? new_node<value_node<writing_bridge>>(name, node_memory::heap, where,
                                                                            std::move(offloaded), options)
                                     : new_node<value_node<bridge_handler>>(name, node_memory::heap, where,
                                                                            std::move(offloaded), options));
}

offload_link& offload_link::behind(const context& bridge_context) noexcept {
  return dynamic_cast<bridge_handler&>(
             channel_core::kind_of(bridge_context).handler_in(const_cast<context&>(bridge_context)))
      .link();
}

offload_link::offload_link(context& bridge, loop_core& worker, node_pointer handler,
                           const offload_options& options)
    : message_gate(worker),
      core_(channel_core::of(bridge)),
      bridge_place_(&bridge),
      options_(options),
      bridge_(&bridge),
      source_(&bridge),
      handler_(std::move(handler)) {
  handler_->gate_ = this;
  handler_->is_offloaded_ = true;
}

void offload_link::send(job kind, message_ref message) {
  const any_message any(message);
  if (kind == job::write && core_->extras().tracking) {
    send_call(job::call,
              [tracker = core_->extras().tracking](offload_link& link) { link.tracker_ = tracker; });
  }
  const std::optional<std::string_view> text = kind == job::read ? short_text_in(message) : std::nullopt;
  const std::size_t charge = sizeof(message_batch::record) + (text ? text->size() : any.size_hint());
  note_sent(kind, charge);
  const message_batch::label label{.charge = charge, .kind = std::to_underlying(kind)};
  if (text) {
    outgoing_.push_text(label, message.type, *text);
    if (auto* owned = any.get_if<std::string>()) keep_memory_of(std::move(*owned));
  } else {
    if (auto* data = any.get_if<bytes>()) data->shrink_to_fit();
    outgoing_.push(label, message);
  }
  if (kind == job::write || (waiting_charge_ > options_.high_water_mark && !is_full_)) update_bridge();
}

inline void offload_link::note_sent(job kind, std::size_t charge) {
  if (outgoing_.empty()) hand_to_courier(shared_from_this());
  const bool was_idle = waiting_charge_ == 0;
  waiting_charge_ += charge;
  if (kind == job::write) waiting_write_charge_ += charge;
  if (!was_idle || bridge_ == nullptr) return;
  work_ = bridge_->begin_work();
  if (is_draining_) update_suspension();
}

void offload_link::send_call(job kind, worker_call call) { send(kind, refer_to(call)); }

void offload_link::send_hook(hook what) {
  const bool is_input = what == hook::read_complete || what == hook::input_closed;
  send_call(is_input ? job::input_call : job::call, [what](offload_link& link) { link.call_hook(what); });
}

/// The handshake waits for the first call, so that it cannot end before the worker has passed on what it has
/// read. Whatever the worker would read between the two is from before the handshake too.
void offload_link::recall_input() {
  ++recalls_away_;
  send_call(job::call, [](offload_link& link) {
    link.input_is_early_ = true;
    link.call_hook(hook::input_recalled);
    link.relay([](context& bridge) {
      --behind(bridge).recalls_away_;
      bridge.core().update_input();
    });
  });
  send_call(job::input_call, [](offload_link& link) { link.input_is_early_ = false; });
}

void offload_link::send_error(const error& failure) {
  // Otherwise a pause would keep the error back until after `on_inactive`.
  if (core_->state() == channel_state::closed) send_call(job::call, &offload_link::note_closed);
  send_call(job::input_call, [failure](offload_link& link) {
    channel_core::raise_at(link.offloaded(), failure);
    link.relay([](context& bridge) {
      --behind(bridge).errors_away_;
      behind(bridge).update_suspension();
      bridge.core().update_input();
    });
  });
  // Until it is known whether the error fails the channel, no earlier handler may answer later input.
  ++errors_away_;
  update_suspension();
}

bool offload_link::later_bridge_has_error() const {
  for (const context* ctx = bridge_->next_; ctx != nullptr; ctx = ctx->next_) {
    if (ctx->is_bridge_ && !ctx->removed_ && behind(*ctx).errors_away_ != 0) return true;
  }
  return false;
}

void channel_core::run_after_errors(channel_call call) {
  context* judge = handlers_.live_after(nullptr);
  while (judge != nullptr && !(judge->is_bridge_ && offload_link::behind(*judge).has_error()))
    judge = handlers_.live_after(judge);
  if (judge == nullptr) return run_in_order(std::move(call));
  offload_link::behind(*judge).send_call(job::input_call,
                                         [call = std::move(call)](offload_link& link) mutable {
                                           link.relay([call = std::move(call)](context& bridge) mutable {
                                             of(bridge).run_after_errors(std::move(call));
                                           });
                                         });
}

void offload_link::carry(outbound_walk walk) {
  send_call(job::call, [walk = std::move(walk)](offload_link& link) { link.continue_walk(walk); });
}

void offload_link::wake_if_unpaused() {
  if (verdicts_owed_ != 0 && !core_->holds_earlier_than(bridge_) && !later_bridge_has_error()) {
    send_call(job::call, [count = std::exchange(verdicts_owed_, 0),
                          has_ended = core_->state() != channel_state::open](offload_link& link) {
      link.verdicts_awaited_ -= count;
      link.drops_input_ |= has_ended;
    });
  }
  if (const bool feeds = core_->feeds_handshake(bridge_); feeds != feeds_handshake_) feeds_handshake_ = feeds;
  if (awaits_unpause_ && !is_paused() && awaits_unpause_.exchange(false)) {
    send_call(job::call, [](offload_link& /*link*/) {});
  }
}

void offload_link::begin_draining() {
  send_hook(hook::shutdown);
  is_draining_ = true;
  update_bridge();
}

bool offload_link::delay_removal() {
  if (core_->state() == channel_state::closed || (bridge_->is_leaving_ && waiting_charge_ == 0)) return false;
  if (!bridge_->is_leaving_) {
    bridge_->is_leaving_ = true;
    send_call(job::call, &offload_link::remove_handler);
    update_bridge();
  }
  return true;
}

void offload_link::detach() {
  bridge_ = source_ = nullptr;
  work_ = {};
  send_call(job::call, &offload_link::leave_worker);
}

message_batch offload_link::take_outgoing() {
  if (bridge_ != nullptr) reads_frames_.store(bridge_->reads_frames(), std::memory_order_relaxed);
  return std::move(outgoing_);
}

void offload_link::catch_up() {
  // The counts first, so that all that the counted work has produced is in the inbox.
  const std::size_t done = done_charge_.exchange(0);
  const std::size_t done_writes = done_write_charge_.exchange(0);
  core_->take_inbox(inbox_reach::all);
  waiting_charge_ -= done;
  waiting_write_charge_ -= done_writes;
  if (bridge_ == nullptr) return;
  if (waiting_charge_ == 0) {
    work_ = {};
    if (core_->extras().broken_by) core_->defer();
    if (is_draining_) core_->close_if_idle();
    if (bridge_->is_leaving_ && waiting_charge_ == 0) return core_->remove_handler(*bridge_);
  }
  update_bridge();
  if (bridge_ != nullptr) wake_if_unpaused();
}

void offload_link::update_bridge() {
  if (bridge_ == nullptr) return;
  const std::size_t waiting_input = waiting_charge_ - std::min(waiting_charge_, waiting_write_charge_);
  is_full_ = waiting_input > (is_full_ ? options_.high_water_mark / 2 : options_.high_water_mark);
  update_suspension();
  core_->set_held_bytes(*bridge_, waiting_write_charge_ + held_by_handler_);
}

void offload_link::update_suspension() {
  // In a shutdown, input waits whenever the worker is busy, or a peer could keep it so for ever.
  const bool must_catch_up = is_full_ || (is_draining_ && waiting_charge_ != 0);
  core_->set_suspended(*bridge_, must_catch_up || errors_away_ != 0 || bridge_->is_leaving_);
}

}  // namespace sluice::detail
