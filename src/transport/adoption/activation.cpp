// systemd's socket activation, as sd_listen_fds(3) describes it.

#include "transport/activation.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>

#include <sluice/transport/adoption.hpp>

#include "base/socket_calls.hpp"
#include "loop/simulator.hpp"
#include "transport/adoption/activation_variables.hpp"

namespace sluice {
namespace {

constexpr int first_number = 3;

std::optional<std::string> read_variable(const char* name) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): see `take_variable`.
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

std::optional<std::string> take_variable(const char* name) {
  std::optional<std::string> value = read_variable(name);
  unsetenv(name);  // NOLINT(concurrency-mt-unsafe): the caller has no threads yet.
  return value;
}

/// Checks that all of them are there, and keeps them from child processes.
std::vector<std::string> names_of_passed(std::optional<std::string> (&get)(const char*)) {
  std::vector<std::string> names = detail::names_of_activated(
      {.process = get("LISTEN_PID"), .count = get("LISTEN_FDS"), .names = get("LISTEN_FDNAMES")}, getpid());
  for (int number = first_number; number < first_number + std::ssize(names); ++number) {
    detail::value_or_throw(detail::system_call(fcntl, number, F_SETFD, FD_CLOEXEC),
                           "take the activated socket " + std::to_string(number));
  }
  return names;
}

bool listens_on(int socket, const address& wanted) {
  if (detail::sockets().get_option(socket, SOL_SOCKET, SO_ACCEPTCONN).value_or(0) == 0) return false;
  const address bound = detail::sockets().local_address(socket);
  // "Every interface" is IPv4's where there is no IPv6.
  return bound == wanted || (bound.is_any() && wanted == address::any(bound.port()));
}

}  // namespace

std::vector<activated_socket> activated_sockets() {
  std::vector<activated_socket> taken;
  for (const std::string& name : names_of_passed(take_variable)) {
    taken.push_back({.name = name, .socket = descriptor(first_number + static_cast<int>(taken.size()))});
  }
  return taken;
}

descriptor detail::activated_listener_on(const address& where) {
  if (simulator::current() != nullptr) return {};
  const int end = first_number + static_cast<int>(names_of_passed(read_variable).size());
  for (int number = first_number; number < end; ++number) {
    if (!listens_on(number, where)) continue;
    return descriptor(value_or_throw(system_call(fcntl, number, F_DUPFD_CLOEXEC, first_number),
                                     "bind " + where.to_string()));
  }
  return {};
}

}  // namespace sluice
