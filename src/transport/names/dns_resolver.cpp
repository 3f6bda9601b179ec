#include <sluice/transport/dns_resolver.hpp>

#include <list>
#include <map>
#include <mutex>

#include <sluice/base/require.hpp>
#include <sluice/loop/combinators.hpp>

#include "transport/names/dns_lookup.hpp"
#include "transport/names/finding.hpp"
#include "transport/names/name_files.hpp"

namespace sluice {

using addresses = resolver::addresses;

/// An entry is made when its look-up starts, so those who come meanwhile share that. The look-up runs to its
/// end even if they all leave, and the next connect finds both families here.
class detail::dns_cache : public std::enable_shared_from_this<dns_cache> {
 public:
  explicit dns_cache(dns_options options)
      : options_(std::make_shared<const dns_options>(std::move(options))), hosts_(options_->hosts_file) {}

  /// It may give addresses of the other family too. All have port 0.
  future<addresses> find(const std::string& name, address::family family, loop_core& loop) {
    if (addresses listed = hosts_.find(name); !listed.empty()) {
      return completed_future<addresses>(std::move(listed));
    }
    const auto [known, is_new] =
        entry_for({reinterpret_cast<std::uintptr_t>(loop.parts().host), name}, loop.now());
    if (is_new) {
      start_lookup(
          loop, options_, name,
          [self = shared_from_this(), known, &loop](std::size_t index, const result<dns_answer>& outcome) {
            self->record(*known, index, outcome, loop.now());
          });
    }
    return known->answers[family == both_families[0] ? 0 : 1].get_future();
  }

 private:
  /// Groups do not share, because a look-up ends with the group that runs it.
  using key = std::pair<std::uintptr_t, std::string>;

  struct entry {
    key name;
    std::array<promise<addresses>, 2> answers{promise<addresses>(nullptr), promise<addresses>(nullptr)};
    time_point expires = time_point::max();
    std::size_t unanswered = 2;
    bool has_addresses = false;
  };
  using entry_list = std::list<std::shared_ptr<entry>>;

  std::pair<std::shared_ptr<entry>, bool> entry_for(const key& name, time_point now) {
    const std::scoped_lock lock(mutex_);
    if (const auto known = index_.find(name); known != index_.end()) {
      if (now < (*known->second)->expires) {
        by_last_use_.splice(by_last_use_.end(), by_last_use_, known->second);
        return {by_last_use_.back(), false};
      }
      forget(known->second);
    }
    if (lookups_ == options_->max_lookups) {
      throw error(errc::queue_full, "look up " + name.second,
                  std::to_string(lookups_) + " names are waiting for name servers");
    }
    if (index_.size() == options_->max_cached) forget(by_last_use_.begin());
    ++lookups_;
    index_[name] = by_last_use_.insert(by_last_use_.end(), std::make_shared<entry>(name));
    return {by_last_use_.back(), true};
  }

  void forget(entry_list::iterator known) {
    index_.erase((*known)->name);
    by_last_use_.erase(known);
  }

  void record(entry& known, std::size_t family, const result<dns_answer>& outcome, time_point now) {
    std::unique_lock lock(mutex_);
    known.has_addresses |= outcome && !outcome->found.empty();
    const bool is_last = --known.unanswered == 0;
    if (is_last) --lookups_;
    // That one family is empty holds for as long as the other's addresses do.
    duration ttl = !outcome || (is_last && !known.has_addresses) ? options_->failure_ttl : outcome->ttl;
    if (!outcome && outcome.error() == errc::stopped) ttl = {};  // A later group may get the same key.
    known.expires = std::min(known.expires, deadline_after(now, std::min(ttl, options_->max_ttl)));
    lock.unlock();
    outcome ? known.answers[family].set_value(outcome->found)
            : known.answers[family].set_error(outcome.error());
  }

  const std::shared_ptr<const dns_options> options_;
  hosts_file hosts_;

  std::mutex mutex_;
  entry_list by_last_use_;
  std::map<key, entry_list::iterator> index_;
  std::size_t lookups_ = 0;
};

namespace {

dns_options checked(dns_options options) {
  const auto check = [](bool valid, std::string_view rule) {
    if (!valid) throw error(std::errc::invalid_argument, "make a resolver", rule);
  };
  for (const address& server : options.servers) {
    check(server.port() != 0 && !server.is_any() && server.scope() == 0,
          "a server needs an address without a zone, and a port, as in 10.0.0.1:53");
  }
  check(options.timeout.count() > 0 && options.retry_after.count() > 0,
        "timeout and retry_after must be positive");
  check(options.max_cached != 0 && options.max_lookups != 0, "max_cached and max_lookups must not be 0");
  return options;
}

}  // namespace

dns_resolver::dns_resolver(dns_options options)
    : cache_(std::make_shared<detail::dns_cache>(checked(std::move(options)))) {}

future<addresses> dns_resolver::find(const endpoint& host, address::family family, event_loop& loop) {
  require(loop.in_loop(), "a resolver's find is for the loop's thread; elsewhere, use sluice::resolve");
  detail::loop_core& core = detail::loop_core::of(loop);
  try {
    if (core.parts().simulator != nullptr) {
      throw error(std::errc::not_supported, "look up " + host.name(),
                  "a simulation has no DNS; give the bootstrap a resolver, such as a fixed_resolver");
    }
    // The step makes a future that one caller can cancel.
    return cache_->find(host.name(), family, core).then([family, port = host.port()](const addresses& known) {
      return detail::select(known, family, port);
    });
  } catch (const error& failure) {
    return failed_future<addresses>(failure);
  }
}

std::shared_ptr<resolver> system_resolver() {
  // Never destroyed, because loops may still run while the process exits.
  static const auto* const shared = new std::shared_ptr<resolver>(std::make_shared<dns_resolver>());
  return *shared;
}

}  // namespace sluice
