// systemd's socket activation, as sd_listen_fds(3) describes it.

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>

#include <sluice/transport/adoption.hpp>

#include "base/system_call.hpp"
#include "base/text.hpp"

namespace sluice {
namespace {

constexpr int first_number = 3;
constexpr std::string_view doing = "take the activated sockets";

std::optional<std::string> take_variable(const char* name) {
  // NOLINTBEGIN(concurrency-mt-unsafe): the caller has no threads yet.
  const char* const value = std::getenv(name);
  if (value == nullptr) return std::nullopt;
  std::string kept = value;
  unsetenv(name);
  // NOLINTEND(concurrency-mt-unsafe)
  return kept;
}

template <class Number>
Number number_in(std::string_view name, const std::string& text) {
  if (const auto number = detail::parse_number<Number>(text)) return *number;
  throw error(std::errc::invalid_argument, doing, std::string(name) + " is '" + text + "'");
}

std::vector<std::string> split_names(std::string_view list) {
  std::vector<std::string> names(1);
  for (const char each : list) each == ':' ? (void)names.emplace_back() : names.back().push_back(each);
  return names;
}

}  // namespace

std::vector<activated_socket> activated_sockets() {
  const std::optional<std::string> process = take_variable("LISTEN_PID");
  const std::optional<std::string> count_text = take_variable("LISTEN_FDS");
  const std::optional<std::string> name_list = take_variable("LISTEN_FDNAMES");
  // With another number, they were meant for an ancestor.
  if (!process || !count_text || number_in<pid_t>("LISTEN_PID", *process) != getpid()) return {};

  const auto count = number_in<std::uint16_t>("LISTEN_FDS", *count_text);
  const auto names =
      name_list && count != 0 ? split_names(*name_list) : std::vector<std::string>(count, "unknown");
  if (names.size() != count)
    throw error(std::errc::invalid_argument, doing,
                "LISTEN_FDNAMES has not as many names as LISTEN_FDS says");
  // None is owned, and so none is closed, unless all are there.
  for (int number = first_number; number < first_number + count; ++number) {
    detail::value_or_throw(detail::system_call(fcntl, number, F_SETFD, FD_CLOEXEC),
                           "take the activated socket " + std::to_string(number));
  }
  std::vector<activated_socket> taken;
  for (const std::string& name : names) {
    taken.push_back({.name = name, .socket = descriptor(first_number + static_cast<int>(taken.size()))});
  }
  return taken;
}

}  // namespace sluice
