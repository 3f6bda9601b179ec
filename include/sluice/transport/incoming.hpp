#pragma once

#include <memory>
#include <vector>

#include <sluice/base/address.hpp>
#include <sluice/base/descriptor.hpp>
#include <sluice/channel/channel_driver.hpp>

namespace sluice {

/// What a listener's pipeline reads: a connection that has no channel yet. Pass it on to have it served, or
/// drop it to close it.
struct [[gnu::visibility("default")]] incoming {
  descriptor socket = {};
  address remote = {};

  /// In place of a socket, for a channel of another kind.
  std::unique_ptr<channel_driver> driver = nullptr;

  /// What a handler adds here lives until the connection has ended, however it ends.
  std::vector<std::shared_ptr<void>> kept = {};
};

}  // namespace sluice
