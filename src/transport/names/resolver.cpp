#include <sluice/transport/resolver.hpp>

#include <algorithm>
#include <array>

#include <sluice/loop/combinators.hpp>

#include "transport/names/finding.hpp"
#include "transport/names/host_name.hpp"
#include "transport/start_on.hpp"

namespace sluice {
namespace {

using addresses = resolver::addresses;

template <std::size_t Size>
std::array<std::uint8_t, Size> ip_of(const address& known) {
  std::array<std::uint8_t, Size> ip{};
  std::ranges::copy(known.ip(), ip.begin());
  return ip;
}

/// One family's answer as a value, so that its failure does not end the wait for the other.
future<result<addresses>> settled(const future<addresses>& answer) {
  using outcome = result<addresses>;
  return answer.then([](addresses found) { return outcome(std::move(found)); })
      .or_else([](const error& failure) { return outcome(std::unexpect, failure); });
}

future<addresses> find_both(const std::shared_ptr<resolver>& names, const endpoint& host, event_loop& loop) {
  std::vector<future<result<addresses>>> answers;
  for (const auto family : {address::family::ipv6, address::family::ipv4}) {
    answers.push_back(settled(detail::find_addresses(names.get(), host, family, loop)));
  }
  // The step keeps the resolver for as long as it is at work.
  return when_all(std::move(answers)).then([names, host](const std::vector<result<addresses>>& both) {
    addresses all;
    detail::lookup_failure failure;
    for (const result<addresses>& each : both) {
      failure.note(each);
      if (each) all.insert(all.end(), each->begin(), each->end());
    }
    if (all.empty()) throw failure.cause(host.name());
    return all;
  });
}

}  // namespace

future<addresses> detail::find_addresses(resolver* names, const endpoint& host, address::family family,
                                         event_loop& loop) {
  if (is_loopback_name(host.name())) {
    const char* const loopback = family == address::family::ipv4 ? "127.0.0.1" : "::1";
    return completed_future<addresses>(addresses{*address::parse(loopback, host.port())});
  }
  try {
    return (names != nullptr ? *names : *system_resolver()).find(host, family, loop);
  } catch (...) {
    return failed_future<addresses>(error::from_current_exception("look up " + host.name()));
  }
}

addresses detail::select(const addresses& known, address::family family, std::uint16_t port) {
  addresses selected;
  for (const address& each : known) {
    if (each.kind() != family) continue;
    selected.push_back(family == address::family::ipv4 ? address(ip_of<4>(each), port)
                                                       : address(ip_of<16>(each), port, each.scope()));
  }
  return selected;
}

error detail::no_such_name_error(std::string_view name) {
  return {no_such_name, "look up " + std::string(name), "no address is known for this name"};
}

future<addresses> resolve(std::string_view host_and_port, event_loop& loop, std::shared_ptr<resolver> names) {
  const result<endpoint> host = endpoint::parse(host_and_port);
  if (!host) return failed_future<addresses>(host.error());
  if (!host->has_name()) return completed_future<addresses>(addresses{host->literal()});
  return detail::start_on<addresses>(
      detail::loop_core::of(loop), "look up " + host->name(),
      [names = std::move(names), host = *host, &loop] { return find_both(names, host, loop); });
}

}  // namespace sluice
