#include "loop/service_manager.hpp"

#include <sys/socket.h>

#include <cstdlib>

#include <sluice/base/descriptor.hpp>
#include <sluice/base/log.hpp>

#include "base/kernel_address.hpp"
#include "base/system_call.hpp"

namespace sluice::detail {

void notify_service_manager(std::string_view state) {
  const char* const name = std::getenv("NOTIFY_SOCKET");  // NOLINT(concurrency-mt-unsafe): we never set it.
  if (name == nullptr || *name == '\0') return;
  try {
    const std::string doing = "send " + std::string(state) + " to NOTIFY_SOCKET " + name;
    const descriptor sender(
        value_or_throw(system_call(socket, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), doing));
    kernel_address manager(address::unix_socket(name));
    value_or_throw(system_call(sendto, sender.get(), state.data(), state.size(), MSG_NOSIGNAL, manager.get(),
                               manager.size),
                   doing);
  } catch (const error& failure) {
    log(log_level::warning, failure.message());
  }
}

}  // namespace sluice::detail
