#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <sluice/base/error.hpp>

namespace sluice::detail {

/// It names only the limit: how much had arrived depends on how the input was split.
[[gnu::cold]] inline error too_long(std::string_view what, std::size_t limit) {
  return {errc::too_long, "read a " + std::string(what),
          "it is longer than " + std::to_string(limit) + " bytes"};
}

inline void check_framer(bool valid, std::string_view rule) {
  if (!valid) throw error(std::errc::invalid_argument, "make a framer", rule);
}

}  // namespace sluice::detail
