#pragma once

#include <array>
#include <functional>
#include <string>

#include "loop/loop_core.hpp"
#include "transport/names/ares_session.hpp"

namespace sluice::detail {

/// IPv6 is asked for first, as RFC 8305 says.
inline constexpr std::array both_families{address::family::ipv6, address::family::ipv4};

/// Gets each family's outcome exactly once, with the family's index in `both_families`.
using lookup_listener = std::function<void(std::size_t family, const result<dns_answer>& outcome)>;

/// Asks the servers for both families of `name`, trying its search domains until one has an address. Call it
/// on `loop`. The look-up ends by itself, at the latest when the loop's clients drain.
void start_lookup(loop_core& loop, std::shared_ptr<const dns_options> options, std::string name,
                  lookup_listener listener);

}  // namespace sluice::detail
