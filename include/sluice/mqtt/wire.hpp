#pragma once

// Single packets, with no connection: for storing them, and for tests. A channel has a `codec`.

#include <variant>

#include <sluice/base/error.hpp>
#include <sluice/mqtt/packets.hpp>

namespace sluice::mqtt {

using packet = std::variant<connect, connack, publish, puback, pubrec, pubrel, pubcomp, subscribe, suback,
                            unsubscribe, unsuback, pingreq, pingresp, disconnect, auth>;

// A `connect` is in its own version, whichever these are given. The code of an error is a `reason`.

/// It is an error if the packet would be malformed, or says what 3.1.1 cannot.
result<bytes> encode(const packet& any, version spoken);

/// `whole` must be exactly one packet. The fields of the result are views of it.
result<packet> decode(const bytes& whole, version spoken);

}  // namespace sluice::mqtt
