#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <sluice/base/address.hpp>
#include <sluice/channel/channel_options.hpp>
#include <sluice/channel/message_stream.hpp>
#include <sluice/channel/pipeline.hpp>
#include <sluice/loop/loop_group.hpp>
#include <sluice/transport/socket_options.hpp>

namespace sluice {

/// Says which loops, options and pipeline a client's connections get. One bootstrap can connect many times,
/// from any number of threads.
class client_bootstrap {
 public:
  explicit client_bootstrap(loop_group& loops) : loops_(&loops) {}

  /// Every connection lives on this loop, as a proxy wants for the far side of one of its own.
  explicit client_bootstrap(event_loop& loop) : loops_(&loop) {}

  /// `build` is called on the connection's loop, once it stands.
  client_bootstrap& pipeline(pipeline_builder build);
  client_bootstrap& options(const channel_options& for_connections);
  client_bootstrap& socket(socket_options for_connections);
  client_bootstrap& connect_timeout(duration timeout);

  /// The address to connect from.
  client_bootstrap& local_address(const address& local);

  /// The future completes after the handlers' `on_active`. Failures, also of the address's text and of
  /// options, are in it, and cancelling it ends the attempt.
  [[nodiscard]] future<channel> connect(const address& remote) const;
  [[nodiscard]] future<channel> connect(std::string_view host_and_port) const;
  [[nodiscard]] future<channel> connect(std::string_view host, int port) const;

  /// For a coroutine: connects on its own loop, and gives the messages that pass the pipeline as a stream.
  template <class Message>
  task<message_stream<Message>> open(std::string host_and_port) const {
    return open_stream<Message>(*this, std::move(host_and_port));
  }

 private:
  template <class Message>
  static task<message_stream<Message>> open_stream(client_bootstrap own, std::string host_and_port) {
    message_stream<Message> stream;
    own.loops_ = executor::current();
    own.build_ = [build = std::move(own.build_), last = stream.handler()](sluice::pipeline& handlers) {
      if (build) build(handlers);
      handlers.add(last);
    };
    co_await own.connect(host_and_port);
    co_return stream;
  }

  scheduler* loops_;
  pipeline_builder build_;
  channel_options options_;
  socket_options socket_;
  duration timeout_ = std::chrono::seconds(30);
  address local_;
};

}  // namespace sluice
