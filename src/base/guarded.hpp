#pragma once

#include <string_view>

#include <sluice/base/error.hpp>
#include <sluice/base/log.hpp>

namespace sluice::detail {

/// Runs user code that has nobody to report to, and logs what it throws.
template <class Function>
void run_guarded(std::string_view what, Function&& function) noexcept {
  try {
    function();
  } catch (...) {
    log(log_level::error, std::string(what) + " threw: " + error::from_current_exception("").message());
  }
}

}  // namespace sluice::detail
