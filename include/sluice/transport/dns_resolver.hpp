#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <sluice/transport/resolver.hpp>

namespace sluice {

namespace detail {
class dns_cache;
}

/// Whom a `dns_resolver` asks, how long it waits, and what it keeps.
struct dns_options {
  /// The name servers, in the order to ask them. Without any, those of `config_file`.
  std::vector<address> servers = {};

  /// What to append to a name that has no final dot. Unset, those of `config_file`.
  std::optional<std::vector<std::string>> search_domains = {};

  /// A change to either file takes effect without a restart. One that is missing or forbidden counts as
  /// empty.
  std::string hosts_file = "/etc/hosts";
  std::string config_file = "/etc/resolv.conf";

  /// For a whole look-up, with its search domains and retries.
  duration timeout = std::chrono::seconds(10);

  /// The silence after which a query goes to the next server. It doubles with each round.
  duration retry_after = std::chrono::seconds(1);

  /// An answer is kept for its TTL, but no longer than this.
  duration max_ttl = std::chrono::seconds(3600);

  /// How long a failure is kept, and that a name does not exist.
  duration failure_ttl = std::chrono::seconds(1);

  /// Past this many names, the one that has gone unused for longest is forgotten.
  std::size_t max_cached = 4096;

  /// The most names that may be waiting for servers. Past it, a look-up fails with `errc::queue_full`.
  std::size_t max_lookups = 1024;
};

/// Looks in the hosts file and then asks name servers, on the caller's loop. Any number of loops may share
/// it.
///
/// It holds a socket or a timer only while it waits for a server. The loops of a group share answers, also
/// those that are still on their way. In a simulation it always fails.
class dns_resolver final : public resolver {
 public:
  /// Throws if an option is invalid.
  explicit dns_resolver(dns_options options = {});

  future<addresses> find(const endpoint& host, address::family family, event_loop& loop) override;

 private:
  std::shared_ptr<detail::dns_cache> cache_;
};

}  // namespace sluice
