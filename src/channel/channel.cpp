#include <sluice/channel/channel.hpp>

#include <algorithm>

#include <sluice/base/require.hpp>

#include "channel/offload/offload_link.hpp"

namespace sluice {

using detail::channel_core;

namespace {

/// An offloaded handler that ends its own channel gets no more input, as on the loop.
void tell_offloaded_closer(const channel_core& core) {
  detail::offload_link* const link = detail::offload_link::running();
  if (link != nullptr && &link->core() == &core) link->note_closed();
}

const detail::address_pair* given_addresses(const channel_core& core) noexcept {
  detail::channel_extras* const more = core.extras_if_any();
  if (more == nullptr) return nullptr;
  const std::scoped_lock lock(more->mutex);
  return more->addresses.get();
}

}  // namespace

channel_core& channel::core() const noexcept {
  require(static_cast<bool>(core_),
          "this sluice::channel is empty: it was never assigned, or was moved from");
  return *core_;
}

std::uint64_t channel::id() const noexcept { return core().id(); }
event_loop& channel::loop() const noexcept { return core().loop(); }
channel_state channel::state() const noexcept { return core().state(); }
bool channel::is_writable() const noexcept { return core().is_writable(); }
std::size_t channel::queued_bytes() const noexcept { return core().backlog(); }
std::uint64_t channel::received_bytes() const noexcept { return core().received(); }
std::uint64_t channel::sent_bytes() const noexcept { return core().sent(); }

std::uint64_t channel::acknowledged_bytes() const {
  // A FIN that is on its way counts as a byte there.
  return sent_bytes() - std::min<std::uint64_t>(sent_bytes(), loop().in_loop() ? core().in_transit() : 0);
}

channel channel::parent() const noexcept { return core().parent(); }

address channel::local_address() const noexcept {
  if (const detail::address_pair* given = given_addresses(core())) return given->local;
  const channel connection = parent();
  return connection ? connection.local_address() : core().local_address();
}

address channel::remote_address() const noexcept {
  if (const detail::address_pair* given = given_addresses(core())) return given->remote;
  const channel connection = parent();
  return connection ? connection.remote_address() : core().remote_address();
}

void channel::set_addresses(address local, address remote) const {
  detail::channel_extras& more = core().extras();
  const std::scoped_lock lock(more.mutex);
  if (more.addresses) throw error(std::errc::invalid_argument, "set a channel's addresses", "they are set");
  more.addresses = std::make_unique<detail::address_pair>(std::move(local), std::move(remote));
}

std::string channel::to_string() const {
  std::string ends;
  for (const address& end : {local_address(), remote_address()}) {
    if (end != address()) ends += (ends.empty() ? "" : " - ") + end.to_string();
  }
  return "channel " + std::to_string(id()) + (ends.empty() ? "" : " (" + ends + ")");
}

pipeline& channel::pipeline() const noexcept { return core(); }

bool channel::write_text(std::string_view text) const { return core().write_text_from_anywhere(text); }
void channel::write_any(detail::message_ref message) const { core().write_from_anywhere(message); }
void channel::write_any_if_open(detail::message_ref message) const { core().write_if_open(message); }

tracked_write channel::write_any_tracked(detail::message_ref message, progress_listener on_progress) const {
  return core().write_tracked(message, std::move(on_progress));
}

void channel::flush() const {
  core().run_in_order([](channel_core& self) { self.flush(self.handlers().last()); });
}

void channel::shutdown_output() const { core().run_in_order(&channel_core::shutdown_output); }
void channel::close() const {
  tell_offloaded_closer(core());
  core().run_in_order(&channel_core::close);
}

void channel::fail(const error& cause) const {
  tell_offloaded_closer(core());
  core().run_in_order([cause](channel_core& self) { self.fail(cause); });
}

void channel::abort() const {
  tell_offloaded_closer(core());
  core().run_on_loop([](channel_core& self) {
    if (self.state() != channel_state::closed) self.abort(error(errc::aborted, ""));
  });
}

future<void> channel::writable() const { return core().writable_future(); }
future<void> channel::closed() const { return core().closed_future(); }

void channel::pass_any_event(detail::message_ref event) const {
  core().run_on_loop(
      [stored = stored_message(event)](channel_core& self) { self.pass_event(nullptr, stored.reference()); });
}

void channel::set_pause_when_unwritable(bool on) const {
  core().run_on_loop([on](channel_core& self) { self.set_pause_when_unwritable(on); });
}

read_pause channel::pause_reading() const {
  if (core().extras().pauses++ == 0 || loop().in_loop()) core().run_on_loop(&channel_core::update_input);
  return claim<read_pause>();
}

void detail::end_pause(channel_core& core) noexcept {
  if (--core.extras().pauses == 0) core.run_on_loop(&channel_core::update_input);
}

write_hold channel::hold_writes() const {
  if (core().extras().holds++ == 0) core().run_on_loop(&channel_core::update_input);
  return claim<write_hold>();
}

void detail::end_hold(channel_core& core) noexcept {
  if (--core.extras().holds != 0) return;
  core.run_on_loop([](channel_core& self) {
    self.update_input();
    self.defer();
  });
}

work_token channel::begin_work() const {
  ++core().extras().work;
  return claim<work_token>();
}

void detail::end_work(channel_core& core) noexcept {
  // As a task even on the loop, so that the rest of the releasing callback can still write.
  if (--core.extras().work == 0 && core.extras().awaits_work) {
    core.loop().post([busy = counted(core)] { busy->close_if_idle(); });
  }
}

future<void> work_token::input_closed() const { return channel_core::of(channel()).input_closed_future(); }

void channel::set_attribute(const void* key, std::shared_ptr<const void> value) const {
  detail::channel_extras& more = core().extras();
  const std::scoped_lock lock(more.mutex);
  if (core().is_torn_down()) return;
  const auto found = std::ranges::find(more.attributes, key, &detail::attribute_value::key);
  // The old value leaves through the parameter, so that its destructor runs with no lock held.
  (found != more.attributes.end() ? *found
                                  : more.attributes.emplace_back(detail::attribute_value{.key = key}))
      .value.swap(value);
}

std::shared_ptr<const void> channel::get_attribute(const void* key) const {
  if (detail::channel_extras* more = core().extras_if_any()) {
    const std::scoped_lock lock(more->mutex);
    const auto found = std::ranges::find(more->attributes, key, &detail::attribute_value::key);
    if (found != more->attributes.end()) return found->value;
  }
  const channel connection = parent();
  return connection ? connection.get_attribute(key) : nullptr;
}

}  // namespace sluice
