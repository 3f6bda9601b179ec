// What lies between simulated hosts: partitions, and the record of whom faults have struck.

#include "testing/simulator/simulated_network.hpp"

#include <algorithm>

namespace sluice::detail {

using namespace std::chrono_literals;

simulated_network::simulated_network(turn_taker& turns, dice& roll, const fault_plan& plan,
                                     run_record& record)
    : turns_(turns),
      roll_(roll),
      plan_(plan),
      record_(record),
      kernel_(std::exchange(this_thread_sockets, this)) {}

simulated_network::~simulated_network() {
  turns_.drop_events();
  this_thread_sockets = kernel_;
}

std::size_t simulated_network::perhaps_fewer(std::size_t count, double probability) {
  return count > 1 && roll_.chance(probability) ? 1 + roll_.any_magnitude(count - 1) : count;
}

void simulated_network::note_harm(const tcp_end& either) {
  harmed_clients_.insert(either.client().to_string());
}

simulated_network::host_pair simulated_network::hosts_of(const address& one, const address& other) {
  return std::minmax({one.host(), other.host()});
}

void simulated_network::partition(const address& one, const address& other) {
  cut_until(hosts_of(one, other), time_point::max());
}

void simulated_network::partition_for_a_while(const address& one, const address& other) {
  const duration length = roll_.chance(0.2) ? std::chrono::seconds(roll_.between(1, 300)) : roll_.up_to(30s);
  cut_until(hosts_of(one, other), turns_.now() + length);
}

void simulated_network::cut_until(const host_pair& hosts, time_point until) {
  const auto [place, is_new] = cuts_.try_emplace(hosts, cut{.since = turns_.now(), .until = until});
  place->second.until = std::max(place->second.until, until);
  if (!is_new) return;
  record_.trace("network", [&] { return hosts.first + " and " + hosts.second + " are partitioned"; });
  tend_cut(hosts, turns_.now());
}

/// Runs every second for as long as the cut that began at `since` lasts.
void simulated_network::tend_cut(const host_pair& hosts, time_point since) {
  const auto found = cuts_.find(hosts);
  if (found == cuts_.end() || found->second.since != since) return;
  const time_point until = found->second.until;
  // A cut that chance made ends early if partitions are no longer allowed.
  if (turns_.now() >= until || (until != time_point::max() && plan_.partition == 0)) return heal(hosts);
  for (auto& [number, socket] : sockets_) {
    tcp_end* const end = socket.connection.get();
    if (end == nullptr || hosts_of(end->local(), end->remote()) != hosts) continue;
    note_harm(*end);
    end->note_silence(turns_.now() - std::max(since, socket.opened));
  }
  turns_.at(std::min(until, turns_.now() + 1s), [this, hosts, since] { tend_cut(hosts, since); });
}

void simulated_network::heal(const address& one, const address& other) { heal(hosts_of(one, other)); }

void simulated_network::heal(const host_pair& hosts) {
  const auto healed = cuts_.extract(hosts);
  if (!healed) return;
  record_.trace("network", [&] { return hosts.first + " and " + hosts.second + " are healed"; });
  for (const auto& end : healed.mapped().waiting) turns_.after({}, [end] { end->take_arrivals(); });
}

bool simulated_network::holds_up(const std::shared_ptr<tcp_end>& end) {
  const auto found = cuts_.empty() ? cuts_.end() : cuts_.find(hosts_of(end->local(), end->remote()));
  if (found == cuts_.end()) return false;
  note_harm(*end);
  found->second.waiting.push_back(end);
  return true;
}

}  // namespace sluice::detail
