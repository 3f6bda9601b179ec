#pragma once

// Single packets, with no connection: for storing them, and for tests. A channel has a `codec`.

#include <sluice/base/error.hpp>
#include <sluice/mqtt/packets.hpp>

namespace sluice::mqtt {

// A `connect` is in its own version, whichever these are given. The code of an error is a `reason`.

/// `whole` must be exactly one packet. The fields of the result are views of it.
[[nodiscard]] result<packet> parse(const bytes& whole, version spoken);

/// Throws if the packet would be malformed, or says what 3.1.1 cannot.
bytes serialize(const packet& any, version spoken);

}  // namespace sluice::mqtt
