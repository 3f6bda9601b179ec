#pragma once

#include <sluice/mqtt/wire.hpp>

namespace sluice::mqtt::detail {

/// Checks the packet first, and throws.
bytes encode_checked(const packet& any, version spoken);

}  // namespace sluice::mqtt::detail
