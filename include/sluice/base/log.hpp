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

/// Gets one line at a time, on the thread that logged it.
using log_sink = std::function<void(const log_line&)>;

/// Which lines are logged, and where they go.
struct log_options {
  log_level level = log_level::info;

  /// For each level, so that peers cannot flood the log. The next line says how many were left out.
  unsigned lines_per_second = 20;

  /// Without one, lines go to standard error.
  log_sink sink = {};
};

/// Any thread may call these.
void configure_log(log_options options);
bool log_enabled(log_level level) noexcept;
void log(log_level level, std::string_view text) noexcept;

/// A sink for a pointer to a logger of spdlog's, or to any other with `debug`, `info`, `warn` and `error`.
template <class Pointer>
log_sink sink_for(Pointer logger) {
  return [logger](const log_line& line) {
    switch (line.level) {  // The text may be a peer's, and so is never the format.
      case log_level::debug: return logger->debug("{}", line.text);
      case log_level::info: return logger->info("{}", line.text);
      case log_level::warning: return logger->warn("{}", line.text);
      default: return logger->error("{}", line.text);
    }
  };
}

}  // namespace sluice
