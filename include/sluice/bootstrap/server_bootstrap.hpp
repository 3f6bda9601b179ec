#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <sluice/base/address.hpp>
#include <sluice/channel/channel_options.hpp>
#include <sluice/channel/pipeline.hpp>
#include <sluice/loop/loop_group.hpp>
#include <sluice/transport/incoming.hpp>
#include <sluice/transport/socket_options.hpp>

namespace sluice {

namespace detail {
struct bound_socket;
}

/// A handle to what one `bind` made, for any thread. The server runs until it is closed or its loops shut
/// down, whether or not a handle is kept.
class server {
 public:
  explicit server(std::vector<channel> listeners) : listeners_(std::move(listeners)) {}

  /// With the port that the system picked, if it was asked to.
  address local_address() const { return listeners_.front().local_address(); }

  /// One, or one for each loop.
  const std::vector<channel>& listeners() const noexcept { return listeners_; }

  /// Stops accepting, and leaves the connections open. The future completes when the port is free.
  future<void> close() const;

 private:
  std::vector<channel> listeners_;
};

/// Says which loops, options and pipeline a server's connections get. One bootstrap can bind many times.
class server_bootstrap {
 public:
  /// One of the loops also accepts.
  explicit server_bootstrap(loop_group& loops) : server_bootstrap(loops, loops) {}
  server_bootstrap(loop_group& accepting, loop_group& working) : accepting_(&accepting), working_(&working) {}

  /// `build` is called for each connection, on its loop, so several calls may run at once.
  server_bootstrap& pipeline(pipeline_builder build);
  server_bootstrap& options(const channel_options& for_connections);
  server_bootstrap& socket(socket_options for_connections);

  /// Handlers for the listener itself, which read `incoming`.
  server_bootstrap& listener_pipeline(pipeline_builder build);
  server_bootstrap& listener(listener_options for_listener);

  /// Failures, also of the address's text and of options, are in the future. Port 0 picks a free one.
  [[nodiscard]] future<server> bind(const address& where) const;
  [[nodiscard]] future<server> bind(std::string_view host_and_port) const;
  [[nodiscard]] future<server> bind(std::string_view host, int port) const;

  /// On every interface.
  [[nodiscard]] future<server> bind(int port) const { return bind("", port); }

  /// Serves the connections that a listener of your own receives, each as an `incoming`.
  [[nodiscard]] future<server> adopt(std::unique_ptr<channel_driver> listener) const;

  /// Serves on a TCP or unix socket that listens already, such as one of `activated_sockets()`.
  [[nodiscard]] future<server> adopt(descriptor listener) const;

  /// Serves one connection that stands already, as if it had been accepted.
  [[nodiscard]] future<channel> adopt_connection(descriptor socket) const;
  [[nodiscard]] future<channel> adopt_connection(std::unique_ptr<channel_driver> driver) const;

 private:
  void check(const std::string& doing) const;
  future<channel> serve_one(descriptor socket, std::unique_ptr<channel_driver> driver) const;
  future<server> start(std::vector<detail::bound_socket> sockets,
                       std::unique_ptr<channel_driver> driver) const;

  loop_group* accepting_;
  loop_group* working_;
  pipeline_builder build_;
  pipeline_builder build_listener_;
  channel_options options_;
  socket_options socket_;
  listener_options listener_;
};

}  // namespace sluice
