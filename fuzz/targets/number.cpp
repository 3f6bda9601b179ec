// The reader of ports, zones, SLUICE_THREADS and control groups' limits, against a model.

#include <limits>

#include "base/text.hpp"
#include "harness.hpp"

namespace sluice::fuzz::number_fuzz {
namespace {

template <class Number>
std::optional<Number> spelt_by(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  while (!text.empty() && spaces.contains(text.front())) text.remove_prefix(1);
  while (!text.empty() && spaces.contains(text.back())) text.remove_suffix(1);
  if (text.empty()) return std::nullopt;
  std::uint64_t number = 0;
  for (const char letter : text) {
    if (letter < '0' || letter > '9') return std::nullopt;
    const auto digit = static_cast<std::uint64_t>(letter - '0');
    if (number > (std::numeric_limits<Number>::max() - digit) / 10) return std::nullopt;
    number = (number * 10) + digit;
  }
  return static_cast<Number>(number);
}

const target number_target([](input& in) {
  const std::string text = in.ConsumeRemainingBytesAsString();
  check(detail::parse_number<std::uint16_t>(text) == spelt_by<std::uint16_t>(text));
  check(detail::parse_number<std::uint64_t>(text) == spelt_by<std::uint64_t>(text));
});

}  // namespace
}  // namespace sluice::fuzz::number_fuzz
