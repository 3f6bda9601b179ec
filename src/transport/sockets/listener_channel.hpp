#pragma once

#include "channel/channel_core.hpp"
#include "transport/unix/socket_file.hpp"

namespace sluice::detail {

/// A listening socket as a channel that reads `incoming` messages. No error closes it.
class listener_channel final : public channel_core, private acceptor_events {
 public:
  /// Call on `loop`, and then call `open`. Throws if the poller refuses the socket.
  static listener_channel& make(loop_core& loop, bound_socket bound);

  int socket_number() const noexcept override { return acceptor_ != nullptr ? acceptor_->number() : -1; }

 private:
  listener_channel(loop_core& loop, const address& local)
      : channel_core(loop, channel_settings::make({}, local), channel_role::listener) {}
  ~listener_channel() override = default;

  void set_receiving(bool on) override { acceptor_->set_receiving(on); }
  std::optional<system_result<std::size_t>> send(const chain& /*data*/) override {
    return std::unexpected(std::errc::not_connected);
  }
  void close_transport(bool /*with_reset*/) override {
    file_ = {};
    std::exchange(acceptor_, nullptr)->close();
  }

  void on_accepted(system_result<descriptor> connection) override;
  void on_closed() override { transport_closed(); }

  acceptor* acceptor_ = nullptr;
  socket_file file_;
  std::errc reported_ = {};  // So that a lasting shortage is one error, not one for each retry.
};

}  // namespace sluice::detail
