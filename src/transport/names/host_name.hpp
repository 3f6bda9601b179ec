#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <sluice/base/text.hpp>

namespace sluice::detail {

/// Without a final dot.
inline constexpr std::size_t longest_host_name = 253;

inline std::string_view without_final_dot(std::string_view name) {
  return name.substr(0, name.size() - (name.ends_with('.') ? 1 : 0));
}

/// The form in which tables hold a name.
inline std::string table_key(std::string_view name) { return to_lower(without_final_dot(name)); }

/// RFC 6761 reserves these names for the loopback addresses.
inline bool is_loopback_name(std::string_view name) {
  const std::string key = table_key(name);
  return key == "localhost" || key.ends_with(".localhost");
}

}  // namespace sluice::detail
