#pragma once

#include <string>
#include <string_view>

#include <sluice/base/error.hpp>
#include <sluice/base/time.hpp>

namespace sluice::detail {

/// For a timeout that is on by default. Whoever sets one to 0 may mean "off", and must not get "at once".
inline void check_timeout(duration timeout, std::string_view name, std::string_view doing) {
  if (timeout > duration()) return;
  throw error(std::errc::invalid_argument, doing,
              std::string(name) + " must be above 0; duration::max() turns it off");
}

}  // namespace sluice::detail
