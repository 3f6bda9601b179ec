#pragma once

// Topic names and filters (MQTT 5, section 4.7).

#include <optional>
#include <string_view>

namespace sluice::mqtt {

/// Whether a packet may hold it as text: at most 65,535 bytes of UTF-8, with no NUL.
bool is_text(std::string_view any) noexcept;

/// Text that is not empty and has no wildcard.
bool is_topic_name(std::string_view any) noexcept;

/// Text that is not empty, in which `+` is only a whole level, and `#` only the whole last one.
bool is_topic_filter(std::string_view any) noexcept;

/// For a valid filter and name. A filter that begins with a wildcard matches no name that begins with `$`.
bool matches(std::string_view filter, std::string_view topic) noexcept;

/// What every name that the filter matches begins with, for a search in sorted names.
std::string_view literal_prefix(std::string_view filter) noexcept;

/// The parts of "$share/group/filter", a shared subscription of MQTT 5.
struct shared_filter {
  std::string_view group;
  std::string_view filter;
};

/// Nothing if it does not begin with "$share/". The codec checks the parts.
std::optional<shared_filter> as_shared(std::string_view filter) noexcept;

}  // namespace sluice::mqtt
