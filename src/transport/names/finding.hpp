#pragma once

// What the resolvers and their users have in common.

#include <cstdint>
#include <optional>
#include <string_view>

#include <sluice/transport/resolver.hpp>

namespace sluice::detail {

/// As `resolver::find`, but it answers for "localhost" itself, and an exception ends in the future. Without
/// `names`, it asks the system's.
future<resolver::addresses> find_addresses(resolver* names, const endpoint& host, address::family family,
                                           event_loop& loop);

/// Those of `known` that are in `family`, with `port`.
resolver::addresses select(const resolver::addresses& known, address::family family, std::uint16_t port);

error no_such_name_error(std::string_view name);

/// Why the look-ups of a name's families have given no address.
class lookup_failure {
 public:
  void note(const result<resolver::addresses>& answer) {
    if (!answer && answer.error() != no_such_name && !trouble_) trouble_ = answer.error();
  }

  /// Set if a family may have addresses that could not be found.
  const std::optional<error>& trouble() const noexcept { return trouble_; }

  error cause(std::string_view name) const { return trouble_ ? *trouble_ : no_such_name_error(name); }

 private:
  std::optional<error> trouble_;
};

}  // namespace sluice::detail
