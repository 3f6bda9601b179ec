#pragma once

#include <string_view>

#include <sluice/base/error.hpp>
#include <sluice/base/log.hpp>

namespace sluice::detail {

/// Runs user code that has nobody to report to, and logs what it throws. Returns whether it went well.
template <class Function>
bool run_guarded(std::string_view what, Function&& function) noexcept {
  try {
    function();
    return true;
  } catch (...) {
    log(log_level::error, std::string(what) + " threw: " + error::from_current_exception("").message());
    return false;
  }
}

}  // namespace sluice::detail
