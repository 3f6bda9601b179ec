#include "channel/driven_channel.hpp"

#include "channel/channel_hooks.hpp"

namespace sluice {

driver_link::driver_link(detail::driven_channel& core) noexcept : core_(&core), keeps_alive_(core) {}

event_loop& driver_link::loop() const noexcept { return core_->loop(); }

void driver_link::receive_any(detail::message_ref message) const {
  require(loop().in_loop(), "a driver_link is only for its channel's loop");
  if (!core_->is_closed_ && !core_->has_input_ended_)
    core_->batch_is_open_ |= core_->transport_received_one(message);
}

void driver_link::end_batch() const {
  if (std::exchange(core_->batch_is_open_, false)) core_->call_after(nullptr, detail::hook::read_complete);
}

void driver_link::end_input() const {
  end_batch();
  if (!core_->is_closed_ && !std::exchange(core_->has_input_ended_, true)) core_->transport_input_ended({});
}

void driver_link::report(const error& failure) const {
  if (!core_->is_closed_) core_->pass_error(nullptr, failure);
}

void driver_link::fail(const error& cause) const {
  core_->has_input_ended_ = true;
  if (!core_->is_closed_) core_->transport_failed(cause);
}

void driver_link::abort(const error& cause) const { core_->abort_and_report(cause); }
result<void> driver_link::outcome() const { return core_->outcome(); }
void driver_link::write_any(detail::message_ref message) const { core_->write_past_handlers(message); }
std::uint64_t driver_link::unsent() const noexcept { return core_->unsent(); }

void driver_link::resume_sending() const {
  if (!core_->is_closed_) core_->transport_writable();
}

void driver_link::finish_close(const result<void>& outcome) const {
  require(core_->is_closed_ && std::exchange(core_->closes_later_, false),
          "finish_close is called once, after close, by a driver that closes_later");
  if (!outcome && !core_->extras().failure) {
    core_->extras().failure = core_->extras().unreported = outcome.error();
  }
  core_->transport_closed();
}

std::size_t channel_driver::send(const chain& /*data*/) {
  throw error(std::errc::not_supported, "write", "this kind of channel takes no stream of bytes");
}

void open_child(context& parent, std::unique_ptr<channel_driver> driver, const pipeline_builder& build) {
  detail::channel_core& connection = detail::channel_core::of(parent.pipeline());
  require(connection.loop().is_current(), "an offloaded handler cannot open a child channel");
  if (!driver) throw error(std::errc::invalid_argument, "open a child channel", "the driver is null");
  (void)detail::driven_channel::make_child(connection, std::move(driver)).open(build);
}

namespace detail {

driven_channel& driven_channel::make(loop_core& loop, const channel_options& options, channel_role role,
                                     std::unique_ptr<channel_driver> driver) {
  if (!driver) throw error(std::errc::invalid_argument, "adopt a driver", "the pointer is null");
  const driver_traits traits = driver->traits();
  return *new driven_channel(loop, options, role, traits, std::move(driver));
}

driven_channel::driven_channel(loop_core& loop, const channel_options& options, channel_role role,
                               const driver_traits& traits, std::unique_ptr<channel_driver> driver)
    : channel_core(loop, channel_settings::make(options, traits.local), role, traits.is_connection),
      driver_(std::move(driver)),
      remote_(traits.remote),
      has_many_peers_(!traits.is_connection && traits.remote == address()),
      closes_later_(traits.closes_later) {
  may_take_bytes_as_parcels();
}

driven_channel& driven_channel::make_child(channel_core& parent, std::unique_ptr<channel_driver> driver) {
  return *new driven_channel(parent, std::move(driver));
}

driven_channel::driven_channel(channel_core& parent, std::unique_ptr<channel_driver> driver)
    : channel_core(&parent),
      driver_(std::move(driver)),
      parent_(parent),
      closes_later_(driver_->traits().closes_later) {
  may_take_bytes_as_parcels();
}

std::optional<system_result<std::size_t>> driven_channel::send(const chain& data) {
  try {
    const std::size_t taken = driver_->send(data);
    require(taken <= data.size(), "a driver claims to have sent more than it was given");
    return taken;
  } catch (...) {
    note_broken(error::from_current_exception("write"));  // The first cause is the one that is kept.
    return std::unexpected(std::errc::io_error);
  }
}

result<void> driven_channel::send_parcels(parcel_queue& parcels) {
  try {
    driver_->send_messages(outgoing_messages(parcels));
    return {};
  } catch (...) {
    return std::unexpected(error::from_current_exception("write"));
  }
}

void driven_channel::close_transport(bool with_reset) {
  is_closed_ = true;
  const bool is_over_at_once = !closes_later_;
  driver_->close(with_reset);
  if (is_over_at_once) transport_closed();
}

}  // namespace detail
}  // namespace sluice
