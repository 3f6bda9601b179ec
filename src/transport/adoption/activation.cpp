// systemd's socket activation, as sd_listen_fds(3) describes it.

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>

#include <sluice/transport/adoption.hpp>

#include "base/system_call.hpp"
#include "transport/adoption/activation_variables.hpp"

namespace sluice {
namespace {

constexpr int first_number = 3;

std::optional<std::string> take_variable(const char* name) {
  // NOLINTBEGIN(concurrency-mt-unsafe): the caller has no threads yet.
  const char* const value = std::getenv(name);
  if (value == nullptr) return std::nullopt;
  std::string kept = value;
  unsetenv(name);
  // NOLINTEND(concurrency-mt-unsafe)
  return kept;
}

}  // namespace

std::vector<activated_socket> activated_sockets() {
  const std::vector<std::string> names =
      detail::names_of_activated({.process = take_variable("LISTEN_PID"),
                                  .count = take_variable("LISTEN_FDS"),
                                  .names = take_variable("LISTEN_FDNAMES")},
                                 getpid());
  // None is owned, and so none is closed, unless all are there.
  for (int number = first_number; number < first_number + std::ssize(names); ++number) {
    detail::value_or_throw(detail::system_call(fcntl, number, F_SETFD, FD_CLOEXEC),
                           "take the activated socket " + std::to_string(number));
  }
  std::vector<activated_socket> taken;
  for (const std::string& name : names) {
    taken.push_back({.name = name, .socket = descriptor(first_number + static_cast<int>(taken.size()))});
  }
  return taken;
}

}  // namespace sluice
