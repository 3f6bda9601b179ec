// A channel's life: opening, the end of each turn, and tearing it down.

#include "channel/channel_hooks.hpp"

namespace sluice::detail {

namespace {

std::uint64_t take_channel_ids(const loop_core& loop, std::uint64_t count) noexcept {
  if (loop.parts().simulator != nullptr) return loop.parts().simulator->next_channel_id();
  static constinit std::atomic<std::uint64_t> next = 1;
  return next.fetch_add(count, std::memory_order_relaxed);
}

/// Streams come as often as messages, so each loop takes their numbers in bulk.
std::uint64_t next_child_id(loop_core& loop) noexcept {
  id_range& own = loop.child_ids();
  if (own.next == own.end) [[unlikely]] {
    const std::uint64_t count = loop.parts().simulator != nullptr ? 1 : 1024;
    own.next = take_channel_ids(loop, count);
    own.end = own.next + count;
  }
  return own.next++;
}

}  // namespace

void retain(channel_core& core) noexcept { core.references_.add(); }

void release(channel_core& core) noexcept {
  if (core.references_.drop()) delete &core;
}

channel_core::channel_core(loop_core& loop, counted<channel_settings> settings, channel_role role,
                           bool is_connection)
    : message_gate(loop),
      pauses_when_unwritable_(
          settings->options.pause_when_unwritable.value_or(role == channel_role::accepted)),
      is_client_(role == channel_role::client),
      is_connection_(is_connection && role != channel_role::listener),
      settings_(std::move(settings)),
      id_(take_channel_ids(loop, 1)) {
  input_ended_ = !is_connection_;  // There is no one peer whose FIN a close could wait for.
  if (role != channel_role::listener) return;
  ending_ = ending::half_close;
  output_is_impeded_ = true;
}

channel_core::channel_core(const channel_core* parent)
    : message_gate(parent->loop()),
      pauses_when_unwritable_(parent->options().pause_when_unwritable.value_or(!parent->is_client_)),
      is_client_(parent->is_client_),
      is_child_(true),
      is_connection_(true),
      settings_(parent->settings_),
      id_(next_child_id(*loop_)) {}

channel_core::~channel_core() { delete extras_if_any(); }

channel_state channel_core::state() const noexcept {
  const phase now = phase_.load(std::memory_order_acquire);
  if (now <= phase::open) return channel_state::open;
  return now < phase::tearing_down ? channel_state::closing : channel_state::closed;
}

result<void> channel_core::open(const pipeline_builder& build) {
  loop_->residents().add(*this,
                         is_client_ ? shutdown_stage::draining_clients : shutdown_stage::draining_servers);
  count_opening();
  try {
    start_transport();
  } catch (...) {
    abort(error::from_current_exception("start a channel"));
    log_error(outcome().error());
    return outcome();
  }
  try {
    if (build) build(*this);
  } catch (...) {
    const error failure = error::from_current_exception("build the pipeline");
    log_error(failure);
    fail(failure);
  }
  // What the builder wrote before it closed the channel may be waiting for a handshake.
  result<void> built = outcome();
  if (!is_live() && !feeds_handshake(nullptr)) return built;

  if (is_live()) phase_.store(phase::open, std::memory_order_relaxed);
  activate_after(nullptr);
  activating_ = false;
  update_input();
  return built;
}

void channel_core::count_opening() noexcept {
  loop_counters& counters = loop_->counters();
  if (is_child_) return;
  if (!is_connection_) return counters.open_servers.add(is_client_ ? 0 : 1);
  (is_client_ ? counters.client_connections : counters.accepted_connections).add();
  counters.open_connections.add();
}

void channel_core::count_closing() noexcept {
  loop_counters& counters = loop_->counters();
  if (is_child_) return;
  if (!is_connection_) return counters.open_servers.subtract(is_client_ ? 0 : 1);
  counters.open_connections.subtract();
  if (!outcome()) counters.failed_connections.add();
}

void channel_core::defer() {
  if (deferred_) return;
  deferred_ = true;
  is_child_ ? loop_->defer_child(*this) : loop_->defer(*this);
}

void channel_core::end_turn() {
  if (has_due_flush_) flush_due();  // While `deferred_` is set, what it writes asks for no further turn.
  // `deferred_` stays set through the tear-down, so that nothing queues the channel again.
  if (current_phase() == phase::released) return tear_down();
  deferred_ = false;
  const channel_extras* more = extras_if_any();
  if (more != nullptr) {
    take_inbox(inbox_reach::all);
    deliver_held();
    report_if_broken();
    if (!more->pacers.empty()) pace_output();
  }
  if (has_due_flush_) {
    flush_due();
    if (has_due_flush_) defer();
  }
  // Messages that are held or in the inbox name the handlers that they came from.
  if (needs_sweep_ && !has_inbox_.load(std::memory_order_relaxed) &&
      (extras_if_any() == nullptr || extras().held.empty())) {
    needs_sweep_ = false;
    handlers_.sweep();
  }
  send_queued();
}

void channel_core::transport_closed() {
  phase_.store(phase::released, std::memory_order_release);
  defer();
}

void channel_core::tear_down() {
  phase_.store(phase::tearing_down, std::memory_order_release);
  queue_.clear();
  free_transport();
  count_closing();
  if (channel_extras* more = extras_if_any()) {
    more->pacers.clear();
    if (more->unreported) pass_error(nullptr, *more->unreported);
  }
  call_all(hook::inactive);
  while (context* first = handlers_.live_after(nullptr)) remove_handler(*first);
  handlers_.sweep();

  // Either a thread that is making the extras now sees this phase, or the next line sees its extras.
  phase_.store(phase::closed);
  if (channel_extras* more = extras_.load()) {
    for (auto& each : take_waiting(more->input_closed)) each.set_result(input_outcome());
    for (auto& each : take_waiting(more->handshakes))
      each.set_error(outcome() ? error(errc::closed, "handshake") : outcome().error());
    for (auto& each : take_waiting(more->closed)) each.set_result(outcome());
    take_inbox(inbox_reach::all);
    more->trackers.splice(more->trackers.end(), more->trackers_away);
    for (const auto& unsent : std::exchange(more->trackers, {})) unsent->done.set_error(refusal());
    more->workers.clear();
    more->splice_target = {};
    // Attributes often hold channels, and would keep each other alive. The listeners' tasks are ahead of
    // this.
    if (!loop_->post([self = counted(*this)] { self->extras().drop_attributes(); })) more->drop_attributes();
  }
  unlink();
  release(*this);
}

result<void> channel_core::outcome() const {
  const channel_extras* more = extras_if_any();
  if (more != nullptr && more->failure) return std::unexpected(*more->failure);
  return {};
}

result<void> channel_core::input_outcome() const {
  if (input_closed_.load()) return {};
  return std::unexpected(outcome().has_value() ? error(errc::closed, "wait for the peer's FIN")
                                               : outcome().error());
}

/// The caller completes them with no lock held, and words an error only if somebody waits for it.
std::vector<promise<void>> channel_core::take_waiting(lazy_promise& asked_for) {
  const std::scoped_lock lock(extras().mutex);
  return std::exchange(asked_for.waiting, {});
}

future<void> channel_core::closed_future() {
  const std::scoped_lock lock(extras().mutex);
  if (phase_.load() == phase::closed) return completed_future(outcome());
  return extras().closed.get_future(loop());
}

future<void> channel_core::input_closed_future() {
  const std::scoped_lock lock(extras().mutex);
  if (phase_.load() == phase::closed || input_closed_.load()) return completed_future(input_outcome());
  return extras().input_closed.get_future(loop());
}

}  // namespace sluice::detail
