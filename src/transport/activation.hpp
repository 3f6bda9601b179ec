#pragma once

#include <sluice/base/address.hpp>
#include <sluice/base/descriptor.hpp>

namespace sluice::detail {

/// A duplicate of the socket that systemd has passed for this address, if it has. It leaves the environment
/// as it is, so any thread may call it. Throws if the variables there are wrong.
descriptor activated_listener_on(const address& where);

}  // namespace sluice::detail
