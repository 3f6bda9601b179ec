#pragma once

#include <string_view>

#include <sluice/json/detail/value_scanner.hpp>

namespace sluice::json::detail {

/// What is wrong with a value whose scan has stopped like this. A whole one can only be a bad word.
constexpr std::string_view fault_of(verdict why) noexcept {
  switch (why) {
    case verdict::unfinished: return "a string or a bracket is left open";
    case verdict::whole: return "it is no number, true, false or null";
    case verdict::cut: return "a record separator cuts it short";
    case verdict::too_deep: return "it is nested too deep";
    case verdict::bad_start: return "no value starts with its first byte";
    case verdict::mismatched: return "its brackets do not match";
    case verdict::control_in_string: return "a string holds a line break or another control character";
  }
  return {};
}

}  // namespace sluice::json::detail
