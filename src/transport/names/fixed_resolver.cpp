#include <sluice/transport/fixed_resolver.hpp>

#include <map>

#include "transport/names/finding.hpp"
#include "transport/names/host_name.hpp"

namespace sluice {

struct fixed_resolver::table : std::map<std::string, addresses> {};

fixed_resolver::fixed_resolver(const std::vector<entry>& entries) : table_(std::make_unique<table>()) {
  for (const auto& [name, hosts] : entries) {
    for (const std::string& host : hosts) {
      const result<address> parsed = address::parse_ip(host);
      if (!parsed) throw parsed.error();
      (*table_)[detail::table_key(name)].push_back(*parsed);
    }
  }
}

fixed_resolver::~fixed_resolver() = default;

std::shared_ptr<fixed_resolver> fixed_resolver::of(const std::vector<entry>& entries) {
  return std::make_shared<fixed_resolver>(entries);
}

future<resolver::addresses> fixed_resolver::find(const endpoint& host, address::family family,
                                                 event_loop& /*loop*/) {
  const auto known = table_->find(detail::table_key(host.name()));
  return completed_future<addresses>(
      known != table_->end() ? detail::select(known->second, family, host.port()) : addresses());
}

}  // namespace sluice
