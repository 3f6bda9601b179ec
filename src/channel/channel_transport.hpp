#pragma once

#include <optional>

#include <sluice/base/address.hpp>
#include <sluice/buffer/chain.hpp>
#include <sluice/channel/channel.hpp>

#include "base/system_call.hpp"
#include "channel/parcel_queue.hpp"

namespace sluice::detail {

/// What each kind of channel does for `channel_core`. None of these may call a handler.
///
/// It derives from `Base` only so that a channel has one table pointer.
template <class Base>
class channel_transport : public Base {
 public:
  /// For any thread.
  virtual address remote_address() const noexcept { return {}; }

  /// For any thread.
  virtual sluice::channel parent() const noexcept { return {}; }

  /// For any thread. True for a datagram socket that is not connected.
  virtual bool has_many_peers() const noexcept { return false; }

  /// The socket's descriptor, or -1.
  virtual int descriptor_number() const noexcept { return -1; }

 protected:
  ~channel_transport() = default;

  /// Called before the pipeline is built. It may throw.
  virtual void start_transport() {}
  virtual void set_receiving(bool on) = 0;

  /// As `stream::send`.
  virtual std::optional<system_result<std::size_t>> send(const chain& data) = 0;

  /// As the methods of `channel_driver`.
  virtual bool intercepts(message_ref /*message*/) { return false; }
  virtual bool is_busy() const noexcept { return false; }

  virtual bool takes_parcel(message_ref /*message*/) const noexcept { return false; }
  virtual bool sends_files() const noexcept { return false; }

  /// Sends from the front. If nothing goes, `transport_writable` says when to try again. With
  /// `errc::truncated` the parcel is at fault, and what was sent before it can still arrive.
  virtual result<void> send_parcels(parcel_queue& /*parcels*/) { return {}; }
  virtual void send_fin() {}

  /// What was sent and may not have arrived.
  virtual system_result<std::size_t> unacknowledged() const { return 0; }

  /// Answered later with `transport_closed`.
  virtual void close_transport(bool with_reset) = 0;

  /// Called when the handlers are about to be told of the close.
  virtual void free_transport() noexcept {}
};

}  // namespace sluice::detail
