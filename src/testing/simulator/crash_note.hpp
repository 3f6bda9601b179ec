#pragma once

#include <string>

namespace sluice::detail {

/// While it lives, a crash of this thread or a sanitizer's fatal report also prints `text`.
class crash_note {
 public:
  explicit crash_note(std::string text);
  crash_note(const crash_note&) = delete;
  crash_note& operator=(const crash_note&) = delete;
  ~crash_note();

 private:
  std::string text_;
};

}  // namespace sluice::detail
