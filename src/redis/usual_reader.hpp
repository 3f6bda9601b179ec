#pragma once

#include <cstddef>
#include <cstring>
#include <string_view>

namespace sluice::redis::detail {

/// Reads what nearly all of RESP is, if that is whole and written in the one usual way. It declines anything
/// else without consuming it, and only the scanner can say why.
class usual_reader {
 public:
  explicit usual_reader(std::string_view input) noexcept
      : start_(input.data()), next_(start_), end_(start_ + input.size()) {}

  std::size_t consumed() const noexcept { return static_cast<std::size_t>(next_ - start_); }

  /// A line such as "*3\r\n".
  [[gnu::always_inline]] bool read_count(char type, std::size_t& count) noexcept {
    constexpr std::ptrdiff_t most_digits = 18;
    if (end_ - next_ < 4 || next_[0] != type || digit_at(next_ + 1) > 9) return false;
    count = digit_at(next_ + 1);
    const char* place = next_ + 2;
    for (; !is_line_end(place); ++place) {
      if (digit_at(place) > 9 || count == 0 || end_ - place < 3 || place - next_ > most_digits) return false;
      count = (count * 10) + digit_at(place);
    }
    next_ = place + 2;
    return true;
  }

  [[gnu::always_inline]] bool read_bulk_string(std::string_view& text) noexcept {
    usual_reader ahead = *this;
    std::size_t length = 0;
    if (!ahead.read_count('$', length) || static_cast<std::size_t>(end_ - ahead.next_) < length + 2 ||
        !is_line_end(ahead.next_ + length))
      return false;
    text = {ahead.next_, length};
    next_ = ahead.next_ + length + 2;
    return true;
  }

 private:
  static bool is_line_end(const char* place) noexcept { return std::memcmp(place, "\r\n", 2) == 0; }
  static unsigned char digit_at(const char* place) noexcept {
    return static_cast<unsigned char>(*place - '0');
  }

  const char* start_;
  const char* next_;
  const char* end_;
};

}  // namespace sluice::redis::detail
