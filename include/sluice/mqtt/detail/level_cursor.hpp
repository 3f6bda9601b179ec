#pragma once

#include <string_view>

namespace sluice::mqtt::detail {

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

}  // namespace sluice::mqtt::detail
