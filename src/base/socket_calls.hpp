#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <sluice/base/address.hpp>
#include <sluice/base/descriptor.hpp>

#include "base/system_call.hpp"

namespace sluice::detail {

/// The system calls on sockets that no poller makes. The kernel answers them, or else a simulation.
class socket_calls {
 public:
  /// A stream socket that is non-blocking and closed on exec.
  virtual system_result<descriptor> open(address::family family) = 0;
  virtual system_result<void> bind(int socket, const address& where) = 0;
  virtual system_result<void> listen(int socket, int backlog) = 0;

  /// Begins the attempt. The socket becomes writable when it is over.
  virtual system_result<void> connect(int socket, const address& remote) = 0;

  virtual system_result<void> set_option(int socket, int level, int name,
                                         std::span<const std::byte> value) = 0;
  virtual system_result<int> get_option(int socket, int level, int name) = 0;

  virtual address local_address(int socket) noexcept = 0;

  /// It works also when the peer has reset the connection already. `family` is the socket's.
  virtual address remote_address(int socket, address::family family) noexcept = 0;

  virtual bool has_ended(int socket) noexcept = 0;
  virtual std::size_t unread(int socket) noexcept = 0;

  /// A FIN counts as one byte.
  virtual std::size_t unacknowledged(int socket) noexcept = 0;

  /// Fails with EAGAIN if the socket is full, and gives 0 at the file's end.
  virtual system_result<std::size_t> send_file(int socket, int file, std::uint64_t offset,
                                               std::size_t count) = 0;

  // The first two fail only on a connection that has ended, which a read reports.

  virtual void send_fin(int socket) noexcept = 0;
  virtual void reset_on_close(int socket) noexcept = 0;

  /// For any descriptor.
  virtual void close(int number) noexcept = 0;

 protected:
  ~socket_calls() = default;
};

extern constinit thread_local socket_calls* this_thread_sockets;

inline socket_calls& sockets() noexcept { return *this_thread_sockets; }

}  // namespace sluice::detail
