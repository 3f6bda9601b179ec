#pragma once

// Internal: finding the end of one value.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace sluice::json::detail {

enum class verdict : std::uint8_t {
  unfinished,
  whole,
  cut,  ///< By a record separator.
  too_deep,
  bad_start,
  mismatched,
  control_in_string,
};

/// Follows strings and brackets through a value that comes in any number of pieces, and sees each byte once.
class value_scanner {
 public:
  struct stop {
    verdict why;
    std::size_t size;  ///< How much of this piece belongs to the value so far.
  };

  explicit value_scanner(std::size_t max_depth) noexcept : max_depth_(max_depth) {}

  /// The first piece starts with the value's first byte. Only after `unfinished` and `too_deep` can it go on.
  stop scan(std::string_view piece);

  /// For a value that has been refused: from now on only its end matters, and no depth costs memory.
  void stop_checking() noexcept { checks_ = false; }

  /// Makes it ready for the next value.
  void reset() noexcept;

  /// Whether the value would have to be a number or a literal, which only the byte behind it ends.
  bool is_word() const noexcept { return shape_ == shape::word; }

 private:
  enum class shape : std::uint8_t { unknown, word, string, container };

  stop scan_block(const char* block, std::size_t size);
  std::uint64_t find_escaped(std::uint64_t backslashes, std::size_t size) noexcept;
  verdict open(bool is_object);
  verdict close(bool is_object) noexcept;

  std::size_t max_depth_;
  std::size_t depth_ = 0;
  std::uint64_t kinds_ = 0;                 ///< A bit for each open bracket, the innermost lowest.
  std::vector<std::uint64_t> outer_kinds_;  ///< Those that did not fit.
  shape shape_ = shape::unknown;
  bool in_string_ = false;
  bool is_escaped_ = false;
  bool checks_ = true;
};

}  // namespace sluice::json::detail
