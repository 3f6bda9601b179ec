#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <sluice/base/address.hpp>
#include <sluice/bootstrap/detail/open_stream.hpp>
#include <sluice/channel/channel_driver.hpp>
#include <sluice/channel/channel_options.hpp>
#include <sluice/channel/message_stream.hpp>
#include <sluice/channel/pipeline.hpp>
#include <sluice/loop/loop_group.hpp>
#include <sluice/transport/proxy_hop.hpp>
#include <sluice/transport/resolver.hpp>
#include <sluice/transport/socket_options.hpp>

namespace sluice {

/// Says which loops, options and pipeline a client's connections get. One bootstrap can connect many times,
/// from any number of threads.
class client_bootstrap {
 public:
  /// The group's loops take turns.
  explicit client_bootstrap(loop_group& loops) : loops_(&loops) {}

  /// Every connection lives on this loop, as a proxy wants for the far side of one of its own.
  explicit client_bootstrap(event_loop& loop) : loops_(&loop) {}

  /// `build` is called on the connection's loop, once it stands.
  client_bootstrap& pipeline(pipeline_builder build);

  /// `more` is called after what `pipeline` was given.
  client_bootstrap& extend_pipeline(pipeline_builder more);

  client_bootstrap& options(const channel_options& for_connections);
  client_bootstrap& socket(socket_options for_connections);

  /// For the look-up, all attempts and any handshake together. `duration::max()` turns it off.
  client_bootstrap& connect_timeout(duration timeout);
  duration connect_timeout() const noexcept { return timeout_; }

  /// How long one of a name's addresses is tried before the next is tried beside it.
  client_bootstrap& attempt_delay(duration delay);

  /// Looks names up in place of `system_resolver()`.
  client_bootstrap& resolver(std::shared_ptr<sluice::resolver> for_names);

  /// The address to connect from. Of a name's addresses, only those that it can reach are tried.
  client_bootstrap& local_address(const address& local);

  /// Has each connect go to this proxy, and ask it for a tunnel to the destination, whose name the proxy
  /// looks up. A further call adds a proxy that is reached through the earlier ones.
  ///
  /// The pipeline's handlers run inside the tunnel. Options, look-ups and the channel's addresses are those
  /// of the connection to the first proxy. `adopt` uses none.
  client_bootstrap& through(proxy_hop proxy);

  /// A copy whose connections live on `loop`.
  [[nodiscard]] client_bootstrap on(event_loop& loop) const;

  /// The group or the loop that it was given.
  scheduler& loops() const noexcept { return *loops_; }

  /// The future completes after the handlers' `on_active`. Failures, also of the address's text and of
  /// options, are in it, and cancelling it ends the attempt.
  ///
  /// A name's addresses race as in RFC 8305, and only the winner gets a pipeline.
  [[nodiscard]] future<channel> connect(const endpoint& remote) const;
  [[nodiscard]] future<channel> connect(const address& remote) const { return connect(endpoint(remote)); }
  [[nodiscard]] future<channel> connect(std::string_view host_and_port) const;
  [[nodiscard]] future<channel> connect(std::string_view host, int port) const;

  /// Makes a channel of a connection that stands already: a TCP or unix socket, or a driver's.
  [[nodiscard]] future<channel> adopt(descriptor socket) const;
  [[nodiscard]] future<channel> adopt(std::unique_ptr<channel_driver> driver) const;

  /// For a coroutine: connects on its own loop, and gives the messages that pass the pipeline as a stream.
  template <class Message>
  task<message_stream<Message>> open(std::string host_and_port) const {
    return detail::open_stream<Message>(*this, std::move(host_and_port));
  }

 private:
  future<channel> start(const endpoint& remote, std::unique_ptr<channel_driver> driver,
                        std::optional<descriptor> adopted = {}) const;

  scheduler* loops_;
  pipeline_builder build_;
  channel_options options_;
  socket_options socket_;
  duration timeout_ = std::chrono::seconds(30);
  duration attempt_delay_ = std::chrono::milliseconds(250);
  std::shared_ptr<sluice::resolver> resolver_;
  address local_;
  std::vector<proxy_hop> proxies_;
};

}  // namespace sluice
