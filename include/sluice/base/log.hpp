#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace sluice {

enum class log_level : std::uint8_t { debug, info, warning, error, off };

std::string_view to_string(log_level level) noexcept;

/// One line for the log. Its text is short and has no control characters, whatever a peer sent.
struct log_line {
  log_level level;
  std::string_view thread;
  std::string_view text;
};

struct log_options {
  log_level level = log_level::info;

  /// For each level, so that peers cannot flood the log. The next line says how many were left out.
  unsigned lines_per_second = 20;

  /// Gets one line at a time, on the thread that logged it. Without a sink, lines go to standard error.
  std::function<void(const log_line&)> sink = {};
};

/// Any thread may call these.
void configure_log(log_options options);
bool log_enabled(log_level level) noexcept;
void log(log_level level, std::string_view text) noexcept;

}  // namespace sluice
