#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <sluice/transport/resolver.hpp>

namespace sluice {

/// Knows a table of names, and nothing else. It suits tests and simulations.
class fixed_resolver final : public resolver {
 public:
  /// A name, and its IP addresses.
  using entry = std::pair<std::string, std::vector<std::string>>;

  /// As in `{{"db.test", {"10.0.0.1", "fd00::1"}}}`. Throws if one of those is no IP address.
  explicit fixed_resolver(const std::vector<entry>& entries);
  ~fixed_resolver() override;

  /// The same, in the form that a bootstrap takes.
  static std::shared_ptr<fixed_resolver> of(const std::vector<entry>& entries);

  future<addresses> find(const endpoint& host, address::family family, event_loop& loop) override;

 private:
  struct table;

  std::unique_ptr<table> table_;
};

}  // namespace sluice
