#include <sluice/handler/subnet_filter.hpp>

#include <sluice/base/log.hpp>

namespace sluice {

subnet_filter::subnet_filter(const std::vector<subnet>& listed, bool admits_listed)
    : admits_others_(!admits_listed) {
  for (const subnet& range : listed) add_rule(range, admits_listed);
}

subnet_filter subnet_filter::only(const std::vector<subnet>& allowed) { return {allowed, true}; }
subnet_filter subnet_filter::all_but(const std::vector<subnet>& denied) { return {denied, false}; }

subnet_filter& subnet_filter::add_rule(const subnet& range, bool admits) {
  rules_.try_emplace(range, true).first->second &= admits;
  prefix_lengths_.insert(range.prefix_length());
  return *this;
}

bool subnet_filter::admits(const address& remote) const {
  // The system names no address for a peer that has gone already, which may be one that is denied.
  if (remote.kind() == address::family::none) return false;
  for (const unsigned length : prefix_lengths_) {
    if (length > 8 * remote.ip().size()) continue;
    if (const auto rule = rules_.find(subnet(remote, length)); rule != rules_.end()) return rule->second;
  }
  return admits_others_;
}

void subnet_filter::on_read(context& ctx, incoming connection) {
  if (admits(connection.remote)) return ctx.pass(std::move(connection));
  log(log_level::debug, "refused " + connection.remote.to_string() + ": its subnet is denied");
}

void subnet_filter::on_read(context& ctx, datagram received) {
  if (admits(received.peer)) ctx.pass(std::move(received));
}

}  // namespace sluice
