#pragma once

#include <optional>
#include <span>
#include <string_view>

#include <sluice/transport/datagram.hpp>
#include <sluice/transport/datagram_options.hpp>

#include "transport/sockets/polled_driver.hpp"
#include "transport/unix/socket_file.hpp"

namespace sluice::detail {

/// A view of a write that waits, whether that is a `datagram` or a `chain`.
struct outgoing_datagram {
  static outgoing_datagram of(const any_message& message);

  std::string_view data;
  const address* peer;
  const address* local;
  std::span<const descriptor> descriptors;
};

/// What UDP and unix datagram sockets have in common.
class datagram_driver : public polled_driver {
 public:
  bool takes(const any_message& message) const noexcept final {
    return message.get_if<datagram>() != nullptr || message.get_if<chain>() != nullptr;
  }

  void set_receiving(bool on) noexcept final;

  /// A shutdown first delivers the datagrams that a socket for many peers has queued, since no sender could
  /// tell that they were lost.
  bool is_busy() const noexcept final;

 protected:
  datagram_driver(descriptor socket, const address& local, const address& remote)
      : polled_driver({.local = local, .remote = remote, .is_connection = false}, std::move(socket)) {}

  struct batch_read {
    std::size_t packets;
    bool may_have_more;
  };

  /// Reads a turn's share, and passes it on.
  virtual batch_read read_batch() = 0;

  bool is_connected() const noexcept { return remote().kind() != address::family::none; }

  /// Why it cannot be sent on this socket, as far as that is known without trying.
  std::optional<error> objection_to(const outgoing_datagram& waiting) const;

  error send_error(const outgoing_datagram& waiting, std::errc code, std::string_view cause = {}) const;
  error receive_error(std::errc code) const;

 private:
  bool on_readable() final;
  bool is_shutting_down() const noexcept;
  bool has_input_from_before_shutdown() const noexcept;
  void let_shutdown_go_on() const noexcept;

  std::size_t packets_in_shutdown_ = 0;
  bool is_receiving_ = false;
  bool was_paused_in_batch_ = false;  // The rest of that batch waits in the channel.
  mutable bool has_drained_ = false;  // Later datagrams must not make it busy again.
};

/// `socket` is bound or connected, and has its options.
std::unique_ptr<channel_driver> make_udp_driver(descriptor socket, const datagram_options& options);

/// If the socket loses its peer, it connects to `dialled` again, unless that is no address.
std::unique_ptr<channel_driver> make_unix_datagram_driver(bound_socket bound, const address& dialled,
                                                          const datagram_options& options);

/// No address unless it is connected.
address connected_peer(int socket);

}  // namespace sluice::detail
