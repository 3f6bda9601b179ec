#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/kernel_address.hpp"
#include "base/sigpipe.hpp"
#include "base/socket_calls.hpp"

namespace sluice::detail {
namespace {

system_result<void> without_value(system_result<int> outcome) {
  if (!outcome) return std::unexpected(outcome.error());
  return {};
}

std::size_t queue_length(int socket, unsigned long which) noexcept {
  int count = 0;
  (void)system_call(ioctl, socket, which, &count);
  return static_cast<std::size_t>(count);
}

class kernel_sockets final : public socket_calls {
 public:
  system_result<descriptor> open(address::family family) override {
    const auto made = system_call(socket, domain_of(family), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (!made) return std::unexpected(made.error());
    return descriptor(*made);
  }

  system_result<void> bind(int socket, const address& where) override {
    kernel_address bound(where);
    return without_value(system_call(::bind, socket, bound.get(), bound.size));
  }

  system_result<void> listen(int socket, int backlog) override {
    return without_value(system_call(::listen, socket, backlog));
  }

  system_result<void> connect(int socket, const address& remote) override {
    kernel_address target(remote);
    const auto begun = system_call(::connect, socket, target.get(), target.size);
    if (!begun && begun.error() == std::errc::operation_in_progress) return {};
    return without_value(begun);
  }

  system_result<void> set_option(int socket, int level, int name, std::span<const std::byte> value) override {
    return without_value(
        system_call(setsockopt, socket, level, name, value.data(), static_cast<socklen_t>(value.size())));
  }

  system_result<int> get_option(int socket, int level, int name) override {
    int value = 0;
    socklen_t size = sizeof value;
    const auto got = system_call(getsockopt, socket, level, name, &value, &size);
    return got ? value : got;
  }

  address local_address(int socket) noexcept override {
    kernel_address found;
    (void)system_call(getsockname, socket, found.get(), &found.size);
    return found.to_address();
  }

  address remote_address(int socket, address::family family) noexcept override {
    kernel_address found;
    if (family == address::family::unix_socket) {
      (void)system_call(getpeername, socket, found.get(), &found.size);
    } else {
      found = kernel_address(family);  // SO_PEERNAME refuses room for more than the address.
      (void)system_call(getsockopt, socket, SOL_SOCKET, SO_PEERNAME, found.get(), &found.size);
    }
    return found.to_address();
  }

  bool has_ended(int socket) noexcept override {
    tcp_info info{};
    socklen_t size = sizeof info;
    return !system_call(getsockopt, socket, IPPROTO_TCP, TCP_INFO, &info, &size) ||
           info.tcpi_state == TCP_CLOSE;
  }

  std::size_t unread(int socket) noexcept override { return queue_length(socket, SIOCINQ); }
  std::size_t unacknowledged(int socket) noexcept override { return queue_length(socket, SIOCOUTQ); }

  system_result<std::size_t> send_file(int socket, int file, std::uint64_t offset,
                                       std::size_t count) override {
    auto position = static_cast<off_t>(offset);
    return send_without_sigpipe(count, [&] { return system_call(sendfile, socket, file, &position, count); });
  }

  void send_fin(int socket) noexcept override { (void)system_call(shutdown, socket, SHUT_WR); }

  void reset_on_close(int socket) noexcept override {
    const linger none{.l_onoff = 1, .l_linger = 0};
    (void)set_option(socket, SOL_SOCKET, SO_LINGER, std::as_bytes(std::span(&none, 1)));
  }

  // Linux releases the descriptor even when close reports an error, so there is nothing to retry.
  void close(int number) noexcept override { ::close(number); }
};

constinit kernel_sockets kernel;

}  // namespace

constinit thread_local socket_calls* this_thread_sockets = &kernel;

}  // namespace sluice::detail
