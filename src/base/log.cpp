#include <sluice/base/log.hpp>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <mutex>
#include <string>
#include <utility>

#include "base/hex.hpp"
#include "base/log_diversion.hpp"
#include "base/text.hpp"
#include "base/thread_name.hpp"

namespace sluice {
namespace {

constexpr std::size_t longest_text = 2048;

/// Escapes what a terminal or a log parser would act on: C0 controls, DEL, and C1 controls in UTF-8.
std::string as_plain_text(std::string_view text) {
  const bool cut = text.size() > longest_text;
  text = detail::cut_at_character(text, longest_text);
  const auto byte_at = [&](std::size_t i) {
    return i < text.size() ? static_cast<unsigned char>(text[i]) : 0;
  };
  const auto starts_c1 = [&](std::size_t i) { return byte_at(i) == 0xc2 && (byte_at(i + 1) & 0xe0) == 0x80; };

  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (byte_at(i) < 0x20 || byte_at(i) == 0x7f || starts_c1(i) || (i > 0 && starts_c1(i - 1))) {
      detail::append_hex(plain.append("\\x"), static_cast<unsigned char>(text[i]), 2);
    } else {
      plain += text[i];
    }
  }
  return cut ? plain + "..." : plain;
}

void write_to_standard_error(const log_line& line) {
  const std::time_t now = std::time(nullptr);
  std::tm utc{};
  std::array<char, 32> stamp{};
  std::string text(stamp.data(), std::strftime(stamp.data(), stamp.size(), "%FT%TZ ", gmtime_r(&now, &utc)));
  text.append(to_string(line.level)).append(" [").append(line.thread).append("] ").append(line.text) += '\n';
  (void)std::fputs(text.c_str(), stderr);
}

class logger {
 public:
  void configure(log_options options) {
    const std::scoped_lock lock(mutex_);
    options_ = std::move(options);
    windows_ = {};
  }

  void write(log_level level, std::string_view text) {
    const std::scoped_lock lock(mutex_);
    if (detail::this_thread_log != nullptr) return divert(level, text, *detail::this_thread_log);
    window& current = windows_.at(std::to_underlying(level));
    const auto now = std::chrono::steady_clock::now();
    if (now >= current.end) {
      current.end = now + std::chrono::seconds(1);
      current.written = 0;
    }
    if (current.written == options_.lines_per_second) {
      ++current.left_out;
      return;
    }
    ++current.written;

    std::string plain = as_plain_text(text);
    if (const auto left_out = std::exchange(current.left_out, 0); left_out != 0) {
      plain += " (" + std::to_string(left_out) + " earlier lines were left out)";
    }
    const std::string thread = detail::thread_name();
    const log_line line{.level = level, .thread = thread, .text = plain};
    options_.sink ? options_.sink(line) : write_to_standard_error(line);
  }

 private:
  void divert(log_level level, std::string_view text, detail::log_diversion& diversion) const {
    const std::string plain = as_plain_text(text);
    const std::string thread = diversion.thread_name();
    const log_line line{.level = level, .thread = thread, .text = plain};
    diversion.take(line);
    if (options_.sink) options_.sink(line);
  }

  struct window {
    std::chrono::steady_clock::time_point end;
    unsigned written = 0;
    std::uint64_t left_out = 0;
  };

  std::recursive_mutex mutex_;  // A sink may call code that logs.
  log_options options_;
  std::array<window, std::to_underlying(log_level::off)> windows_{};
};

/// Never destroyed, because a loop group with static storage logs while the program exits.
logger& the_logger() {
  static auto* const instance = new logger;
  return *instance;
}

constinit std::atomic<log_level> lowest_level = log_level::info;

}  // namespace

constinit thread_local detail::log_diversion* detail::this_thread_log = nullptr;

std::string_view to_string(log_level level) noexcept {
  constexpr std::array<std::string_view, 5> names{"debug", "info", "warning", "error", "off"};
  return names[std::to_underlying(level)];
}

void configure_log(log_options options) {
  lowest_level.store(options.level, std::memory_order_relaxed);
  the_logger().configure(std::move(options));
}

bool log_enabled(log_level level) noexcept {
  return level != log_level::off && level >= lowest_level.load(std::memory_order_relaxed);
}

void log(log_level level, std::string_view text) noexcept {
  if (!log_enabled(level)) return;
  try {
    the_logger().write(level, text);
  } catch (...) {
    (void)std::fputs("sluice: the log sink threw an exception\n", stderr);
  }
}

}  // namespace sluice
