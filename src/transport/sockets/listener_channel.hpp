#pragma once

#include "channel/channel_core.hpp"
#include "transport/unix/socket_file.hpp"

namespace sluice::detail {

/// A listening socket as a channel that reads `incoming` messages. No error closes it.
class listener_channel final : public channel_core, private acceptor_events {
 public:
  /// Call on `loop`, and then call `open`. Throws if the poller refuses the socket.
  static listener_channel& make(loop_core& loop, bound_socket bound);

  /// Null for a channel of another kind.
  static listener_channel* of(channel_core& any) noexcept { return dynamic_cast<listener_channel*>(&any); }

  /// Gives up the socket, but still passes on the connections that the kernel has handed over. A plain
  /// `close` would drop those, and a successor that shares the socket could not get them any more.
  void stop_accepting();
  void stop_and_close();

  int descriptor_number() const noexcept override { return acceptor_ != nullptr ? acceptor_->number() : -1; }

 private:
  listener_channel(loop_core& loop, const address& local)
      : channel_core(loop, channel_settings::make({}, local), channel_role::listener) {}
  ~listener_channel() override = default;

  void set_receiving(bool on) override {
    if (acceptor_ != nullptr) acceptor_->set_receiving(on);
  }
  std::optional<system_result<std::size_t>> send(const chain& /*data*/) override {
    return std::unexpected(std::errc::not_connected);
  }
  bool is_busy() const noexcept override { return is_stopping_ && acceptor_ != nullptr; }
  void close_transport(bool with_reset) override;

  void on_accepted(system_result<descriptor> connection) override;
  void on_closed() override;

  acceptor* acceptor_ = nullptr;
  socket_file file_;
  std::errc reported_ = {};  // So that a lasting shortage is one error, not one for each retry.
  bool is_stopping_ = false;
  bool closes_once_stopped_ = false;
  bool is_releasing_ = false;
};

}  // namespace sluice::detail
