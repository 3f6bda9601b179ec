#pragma once

#include "base/packed_ip_address.hpp"
#include "channel/channel_core.hpp"

namespace sluice::detail {

/// Joins a channel to a poller's stream.
class tcp_channel final : public channel_core, private stream_events {
 public:
  /// Call on `loop`, and then call `open`. Throws if the poller refuses the socket.
  static tcp_channel& make(loop_core& loop, counted<channel_settings> settings, channel_role role,
                           descriptor socket, const address& remote);

  address remote_address() const noexcept override { return remote_.unpack(); }

  /// Below this, a copy costs less than the further system calls.
  static constexpr std::size_t worth_splicing = std::size_t{16} << 10;

  /// Null for a channel of another kind.
  static tcp_channel* of(const sluice::channel& any) noexcept {
    return dynamic_cast<tcp_channel*>(&channel_core::of(any));
  }

  /// From now on, input goes to `target` without passing through the process, for as long as it comes in bulk
  /// and no handler but `joiner` could see it (tcp_splice.cpp).
  void splice_to(tcp_channel& target, const context& joiner);

  int descriptor_number() const noexcept override { return stream_ != nullptr ? stream_->number() : -1; }

 private:
  tcp_channel(loop_core& loop, counted<channel_settings> settings, channel_role role, const address& remote)
      : channel_core(loop, std::move(settings), role), remote_(remote) {}
  ~tcp_channel() override = default;

  void set_receiving(bool on) override { stream_->set_receiving(on); }
  std::optional<system_result<std::size_t>> send(const chain& data) override { return stream_->send(data); }
  bool sends_files() const noexcept override { return true; }
  result<void> send_parcels(parcel_queue& parcels) override;
  void send_fin() override;
  system_result<std::size_t> unacknowledged() const override;
  void close_transport(bool with_reset) override;

  void on_received(bytes data) override;
  void on_input_end(system_result<void> how) override { transport_input_ended(how); }
  void on_sent(system_result<std::size_t> sent) override { transport_sent(sent); }
  void on_writable() override { transport_writable(); }
  bool on_readable() override;
  void on_closed() override { transport_closed(); }

  bool can_splice_to(const tcp_channel& target, const context* joiner) const noexcept;
  bool stop_splicing();

  stream* stream_ = nullptr;
  packed_ip_address remote_;
};

}  // namespace sluice::detail
