// The variables of socket activation: they give a name for each socket, or none, or an error.

#include <algorithm>
#include <optional>

#include "base/text.hpp"
#include "harness.hpp"
#include "transport/adoption/activation_variables.hpp"

namespace sluice::fuzz::activation_fuzz {
namespace {

constexpr pid_t own_process = 7;

/// Unset, the value that lets the parser go on, or any text.
std::optional<std::string> draw_variable(input& in, const std::string& fitting) {
  switch (in.ConsumeIntegralInRange(0, 3)) {
    case 0: return std::nullopt;
    case 1: return in.ConsumeRandomLengthString(12);
    default: return fitting;
  }
}

std::string joined(const results& names) {
  std::string list;
  for (const std::string& name : names) list += ':' + name;
  return list.substr(1);
}

const target activation_target([](input& in) {
  const std::string list = in.ConsumeRandomLengthString();
  const auto listed = static_cast<std::size_t>(std::ranges::count(list, ':')) + 1;
  const detail::activation_variables given{.process = draw_variable(in, std::to_string(own_process)),
                                           .count = draw_variable(in, std::to_string(listed)),
                                           .names = draw_variable(in, list)};
  const auto process = detail::parse_number<pid_t>(given.process.value_or(""));
  const auto count = detail::parse_number<std::uint16_t>(given.count.value_or(""));
  const bool is_for_others = !given.process || !given.count || (process && process != own_process);

  results names;
  try {
    names = detail::names_of_activated(given, own_process);
  } catch (const error& failure) {
    const bool has_other_count = given.names && count != std::ranges::count(*given.names, ':') + 1;
    return check(failure == std::errc::invalid_argument && !is_for_others &&
                 (!process || !count || has_other_count));
  }
  if (is_for_others) return check(names.empty());
  check(process == own_process && count == names.size());
  if (!given.names || names.empty()) return check_equal(names, results(names.size(), "unknown"));
  check(joined(names) == *given.names);
  check(std::ranges::none_of(names, [](const std::string& name) { return name.contains(':'); }));
});

}  // namespace
}  // namespace sluice::fuzz::activation_fuzz
