#pragma once

#include <memory>
#include <string_view>
#include <system_error>
#include <vector>

#include <sluice/loop/event_loop.hpp>
#include <sluice/transport/endpoint.hpp>

namespace sluice {

/// The error for a name that has no address. Any other error of a look-up may be over soon.
inline constexpr std::errc no_such_name = std::errc::no_such_device_or_address;

/// Turns names into addresses. Derive from it for service discovery, or to filter what another one finds.
class resolver {
 public:
  using addresses = std::vector<address>;

  resolver(const resolver&) = delete;
  resolver& operator=(const resolver&) = delete;
  virtual ~resolver() = default;

  /// The addresses that `host` has in one family, the best first, or none. They carry the ports to connect
  /// to, which need not be the one that was asked for.
  ///
  /// A connect asks for both families at once, and does not wait long for the slower. It never asks about an
  /// address or "localhost". The call is on `loop`, which it must not block, and several loops may call at
  /// once. If the promise is marked as an operation, it is cancelled when the answer is no longer wanted.
  virtual future<addresses> find(const endpoint& host, address::family family, event_loop& loop) = 0;

 protected:
  resolver() = default;
};

/// The `dns_resolver` with default options, which the whole process shares.
std::shared_ptr<resolver> system_resolver();

/// All addresses of what `endpoint::parse` reads, IPv6 first, from any thread. It fails if there is none.
[[nodiscard]] future<resolver::addresses> resolve(std::string_view host_and_port, event_loop& loop,
                                                  std::shared_ptr<resolver> names = system_resolver());

}  // namespace sluice
