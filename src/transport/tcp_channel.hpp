#pragma once

#include "channel/channel_core.hpp"

namespace sluice::detail {

/// Joins a channel to a poller's stream.
class tcp_channel final : public channel_core, private stream_events {
 public:
  /// Call on `loop`, and then call `open`. Throws if the poller refuses the socket.
  static tcp_channel& make(loop_core& loop, counted<channel_settings> settings, channel_role role,
                           descriptor socket, const address& remote);

  address remote_address() const noexcept override { return remote_; }
  int socket_number() const noexcept override { return stream_ != nullptr ? stream_->number() : -1; }

 private:
  tcp_channel(loop_core& loop, counted<channel_settings> settings, channel_role role, const address& remote)
      : channel_core(loop, std::move(settings), role), remote_(remote) {}
  ~tcp_channel() override = default;

  void set_receiving(bool on) override { stream_->set_receiving(on); }
  std::optional<system_result<std::size_t>> send(const chain& data) override { return stream_->send(data); }
  void send_fin() override;
  system_result<std::size_t> unacknowledged() const override;
  void close_transport(bool with_reset) override;

  void on_received(bytes data) override { transport_received(refer_to(data)); }
  void on_input_end(system_result<void> how) override { transport_input_ended(how); }
  void on_sent(system_result<std::size_t> sent) override { transport_sent(sent); }
  void on_writable() override { transport_writable(); }
  void on_closed() override { transport_closed(); }

  stream* stream_ = nullptr;
  address remote_;
};

}  // namespace sluice::detail
