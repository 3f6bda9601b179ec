#include "transport/adoption/adopted.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <array>
#include <optional>

#include "base/socket_calls.hpp"
#include "loop/simulator.hpp"

namespace sluice::detail {
namespace {

constexpr std::array<std::string_view, 3> use_names{"a listener", "a connection", "a datagram socket"};

std::optional<address::family> family_of(int domain) noexcept {
  switch (domain) {
    case AF_INET: return address::family::ipv4;
    case AF_INET6: return address::family::ipv6;
    case AF_UNIX: return address::family::unix_socket;
    default: return std::nullopt;
  }
}

}  // namespace

address::family adopt_socket(const descriptor& socket, socket_use use) {
  const std::string doing = adopting(socket);
  refuse_in_simulation(doing, "real descriptors");
  const auto option = [&](int name) {
    return value_or_throw(sockets().get_option(socket.get(), SOL_SOCKET, name), doing);
  };
  if (sockets().get_option(socket.get(), SOL_SOCKET, SO_TYPE) == std::unexpected(std::errc::not_a_socket))
    throw error(std::errc::not_a_socket, doing, "it is no socket; pipes need pipe_driver()");

  const std::optional<address::family> family = family_of(option(SO_DOMAIN));
  const int type = option(SO_TYPE);
  const bool has_datagrams =
      type == SOCK_DGRAM && (family == address::family::unix_socket || option(SO_PROTOCOL) == IPPROTO_UDP);
  if (!family || (type != SOCK_STREAM && !has_datagrams))
    throw error(std::errc::not_supported, doing, "it is no TCP, UDP, unix stream or unix datagram socket");

  socket_use found = socket_use::datagrams;
  if (!has_datagrams) found = option(SO_ACCEPTCONN) != 0 ? socket_use::listener : socket_use::connection;
  if (found == socket_use::connection && sockets().remote_address(socket.get(), *family) == address())
    throw error(std::errc::not_connected, doing, "it neither listens nor is connected");
  if (found != use) {
    throw error(std::errc::invalid_argument, doing,
                "it is " + std::string(use_names.at(std::to_underlying(found))) + ", not " +
                    std::string(use_names.at(std::to_underlying(use))));
  }
  make_ours(socket);
  return *family;
}

void make_ours(const descriptor& adopted) {
  value_or_throw(set_blocking(adopted.get(), false), adopting(adopted));
  value_or_throw(system_call(fcntl, adopted.get(), F_SETFD, FD_CLOEXEC), adopting(adopted));
}

system_result<int> set_blocking(int number, bool on) noexcept {
  int non_blocking = on ? 0 : 1;
  return system_call(ioctl, number, unsigned{FIONBIO}, &non_blocking);
}

std::string adopting(const descriptor& adopted) {
  return "adopt descriptor " + std::to_string(adopted.get());
}

void refuse_in_simulation(const std::string& doing, std::string_view lacking) {
  if (simulator::current() != nullptr)
    throw error(std::errc::not_supported, doing, "a simulation has no " + std::string(lacking));
}

}  // namespace sluice::detail
