#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <sluice/bootstrap/detail/open_stream.hpp>
#include <sluice/bootstrap/server_bootstrap.hpp>
#include <sluice/channel/message_stream.hpp>
#include <sluice/transport/datagram.hpp>
#include <sluice/transport/datagram_options.hpp>
#include <sluice/transport/resolver.hpp>

namespace sluice {

/// Says which loops, options and pipeline UDP and unix datagram sockets get.
///
/// A socket is one channel, which reads and writes `datagram`s. A failed write or a handler's exception is an
/// error event, and closes nothing. Failures to open a socket, also of the address's text and of options, are
/// in the future.
class datagram_bootstrap {
 public:
  /// The group's loops take turns.
  explicit datagram_bootstrap(loop_group& loops) : loops_(&loops), group_(&loops) {}

  /// Every socket lives on this loop.
  explicit datagram_bootstrap(event_loop& loop) : loops_(&loop) {}

  /// `build` is called for each socket, on its loop.
  datagram_bootstrap& pipeline(pipeline_builder build);

  /// `more` is called after what `pipeline` was given.
  datagram_bootstrap& extend_pipeline(pipeline_builder more);

  datagram_bootstrap& options(const channel_options& for_channels);
  datagram_bootstrap& socket(datagram_options for_sockets);

  /// For `connect`: looks names up in place of `system_resolver()`.
  datagram_bootstrap& resolver(std::shared_ptr<sluice::resolver> for_names);

  /// For `connect`: the address to send from.
  datagram_bootstrap& local_address(const address& local);

  /// A copy whose sockets live on `loop`.
  [[nodiscard]] datagram_bootstrap on(event_loop& loop) const;

  /// A socket for any number of peers. Like a server's connections, it stops reading while it is unwritable,
  /// and drains first in a shutdown. Port 0 picks a free one.
  [[nodiscard]] future<channel> bind(const address& where) const;
  [[nodiscard]] future<channel> bind(std::string_view host_and_port) const;
  [[nodiscard]] future<channel> bind(std::string_view host, int port) const;

  /// On every interface.
  [[nodiscard]] future<channel> bind(int port) const { return bind("", port); }

  /// The same with a socket for each loop, which are the server's `listeners()`. The kernel keeps each peer
  /// with one of them (SO_REUSEPORT). A unix name gets only one.
  [[nodiscard]] future<server> bind_per_loop(const address& where) const;
  [[nodiscard]] future<server> bind_per_loop(std::string_view host_and_port) const;
  [[nodiscard]] future<server> bind_per_loop(std::string_view host, int port) const;
  [[nodiscard]] future<server> bind_per_loop(int port) const { return bind_per_loop("", port); }

  /// A socket that hears only this peer, and gets an error event when the peer's host refuses a datagram.
  ///
  /// Nothing is sent, so nothing shows which of a name's addresses answers. It takes the first that has a
  /// route, IPv4 before IPv6.
  [[nodiscard]] future<channel> connect(const endpoint& remote) const;
  [[nodiscard]] future<channel> connect(const address& remote) const { return connect(endpoint(remote)); }
  [[nodiscard]] future<channel> connect(std::string_view host_and_port) const;
  [[nodiscard]] future<channel> connect(std::string_view host, int port) const;

  /// Takes a datagram socket that is open already, connected or not.
  [[nodiscard]] future<channel> adopt(descriptor socket) const;

  /// For a coroutine: connects on its own loop, and gives the messages that pass the pipeline as a stream.
  template <class Message = datagram>
  task<message_stream<Message>> open(std::string host_and_port) const {
    return detail::open_stream<Message>(*this, std::move(host_and_port));
  }

 private:
  future<server> serve(std::vector<std::unique_ptr<channel_driver>> drivers) const;
  future<channel> open_client(executor& loop, const endpoint& remote,
                              std::unique_ptr<channel_driver> driver) const;

  scheduler* loops_;
  loop_group* group_ = nullptr;
  pipeline_builder build_;
  channel_options options_;
  datagram_options socket_;
  std::shared_ptr<sluice::resolver> resolver_;
  address local_;
};

}  // namespace sluice
