#pragma once

#include <sluice/base/address.hpp>
#include <sluice/base/detail/counted.hpp>
#include <sluice/base/error.hpp>
#include <sluice/base/require.hpp>
#include <sluice/channel/channel_options.hpp>

#include "base/reference_count.hpp"

namespace sluice::detail {

/// What the channels that one loop gets from one listener have in common, held once.
struct channel_settings {
  static counted<channel_settings> make(const channel_options& options, const address& local) {
    return counted<channel_settings>::adopt(new channel_settings{.options = options, .local = local});
  }

  channel_options options;
  address local;
  reference_count references = {};
};

inline void retain(channel_settings& settings) noexcept { settings.references.add(); }

inline void release(channel_settings& settings) noexcept {
  if (settings.references.drop()) delete &settings;
}

/// Throws if the options cannot work.
inline void check(const channel_options& options) {
  const auto refuse = [](std::string_view rule) {
    throw error(std::errc::invalid_argument, "channel options", rule);
  };
  if (options.low_water_mark > options.high_water_mark) refuse("low_water_mark is above high_water_mark");
  if (options.high_water_mark >= options.write_limit) refuse("high_water_mark must be below write_limit");
  checked_timeout(options.close_timeout, "close_timeout", "channel options");
  checked_timeout(options.work_timeout, "work_timeout", "channel options");
  if (options.send_attempts == 0) refuse("send_attempts must not be 0");
}

}  // namespace sluice::detail
