#pragma once

#include <sluice/base/address.hpp>
#include <sluice/base/descriptor.hpp>

namespace sluice {

/// What a listener's pipeline reads: a connection that has no channel yet. Pass it on to have it served, or
/// drop it to close it.
struct incoming {
  descriptor socket;
  address remote;
};

}  // namespace sluice
