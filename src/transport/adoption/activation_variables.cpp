#include "transport/adoption/activation_variables.hpp"

#include <cstdint>

#include <sluice/base/error.hpp>

#include "base/text.hpp"

namespace sluice::detail {
namespace {

error wrong_variable(const std::string& flaw) {
  return {std::errc::invalid_argument, "take the activated sockets", flaw};
}

template <class Number>
Number number_in(std::string_view name, const std::string& text) {
  if (const auto number = parse_number<Number>(text)) return *number;
  throw wrong_variable(std::string(name) + " is '" + text + "'");
}

std::vector<std::string> split_names(std::string_view list) {
  std::vector<std::string> names(1);
  for (const char each : list) each == ':' ? (void)names.emplace_back() : names.back().push_back(each);
  return names;
}

}  // namespace

std::vector<std::string> names_of_activated(const activation_variables& given, pid_t own_process) {
  // With another number, they were meant for an ancestor.
  if (!given.process || !given.count || number_in<pid_t>("LISTEN_PID", *given.process) != own_process)
    return {};

  const auto count = number_in<std::uint16_t>("LISTEN_FDS", *given.count);
  auto names =
      given.names && count != 0 ? split_names(*given.names) : std::vector<std::string>(count, "unknown");
  if (names.size() != count) throw wrong_variable("LISTEN_FDNAMES has not as many names as LISTEN_FDS says");
  return names;
}

}  // namespace sluice::detail
