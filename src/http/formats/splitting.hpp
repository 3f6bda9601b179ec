#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace sluice::http {

struct split_text {
  std::string_view before;
  std::optional<std::string_view> after;  ///< Nothing if there was no separator.
};

constexpr split_text split_at_first(char separator, std::string_view text) noexcept {
  const std::size_t at = text.find(separator);
  if (at == std::string_view::npos) return {text, std::nullopt};
  return {text.substr(0, at), text.substr(at + 1)};
}

/// Takes all up to the next separator from `rest`, and drops the separator.
constexpr std::string_view take_until(char separator, std::string_view& rest) noexcept {
  const auto [before, after] = split_at_first(separator, rest);
  rest = after.value_or("");
  return before;
}

/// Takes `count` characters from `rest`, or all that it has.
constexpr std::string_view take_first(std::size_t count, std::string_view& rest) noexcept {
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(taken.size());
  return taken;
}

/// Drops `start` from `rest`, if it is there.
constexpr bool skip_prefix(std::string_view start, std::string_view& rest) noexcept {
  if (!rest.starts_with(start)) return false;
  rest.remove_prefix(start.size());
  return true;
}

}  // namespace sluice::http
