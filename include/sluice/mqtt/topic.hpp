#pragma once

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

namespace detail {

/// Goes through the levels of a name or a filter. Even an empty one has one level.
class level_cursor {
 public:
  explicit level_cursor(std::string_view path) noexcept : rest_(path) {}

  bool at_end() const noexcept { return at_end_; }

  std::string_view next() noexcept {
    const std::string_view level = rest_.substr(0, rest_.find('/'));
    at_end_ = level.size() == rest_.size();
    rest_.remove_prefix(level.size() + (at_end_ ? 0 : 1));
    return level;
  }

 private:
  std::string_view rest_;
  bool at_end_ = false;
};

}  // namespace detail
}  // namespace sluice::mqtt
