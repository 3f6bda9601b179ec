#pragma once

// The small pieces of RESP that reading and writing have in common.

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <sluice/base/error.hpp>
#include <sluice/redis/value.hpp>

namespace sluice::redis::detail {

inline constexpr std::string_view line_end = "\r\n";

/// A type, any 64-bit integer, and the line's end.
inline constexpr std::size_t longest_header = 1 + 20 + 2;

/// How much of what a client said an error repeats.
inline constexpr std::size_t most_repeated = 128;

/// Writes a line such as "*3\r\n" into room for the longest, and returns its end.
inline char* put_header(char* out, char type, std::int64_t number) noexcept {
  *out++ = type;
  if (number >= 0 && number < 10) {
    *out++ = static_cast<char>('0' + number);
  } else {
    out = std::to_chars(out, out + 20, number).ptr;
  }
  *out++ = '\r';
  *out++ = '\n';
  return out;
}

class header {
 public:
  header(char type, std::size_t count) noexcept
      : size_(static_cast<std::size_t>(put_header(text_.data(), type, static_cast<std::int64_t>(count)) -
                                       text_.data())) {}

  std::string_view view() const noexcept { return {text_.data(), size_}; }

 private:
  std::array<char, longest_header> text_{};
  std::size_t size_;
};

/// The type of an aggregate or a bulk string on the wire.
char type_of(value_kind kind, version spoken) noexcept;

/// The number in an aggregate's header. Only a RESP3 map counts pairs.
inline std::size_t declared_count(char type, std::size_t elements) noexcept {
  return type == '%' || type == '|' ? elements / 2 : elements;
}

// What follows the type in the line of an integer, a double and a big number. Each may have a sign.
std::optional<std::int64_t> parse_integer(std::string_view text) noexcept;
std::optional<double> parse_real(std::string_view text) noexcept;
bool is_big_number(std::string_view text) noexcept;

/// The shortest text that reads back as the same number.
std::string text_of_real(double number);

/// With the escapes that an inline command takes in double quotes.
std::string escaped(std::string_view text);
inline std::string quoted(std::string_view text) { return '"' + escaped(text) + '"'; }

/// With a space for each CR and LF.
std::string as_one_line(std::string_view text);

/// Its message is what Redis answers, behind "ERR ".
error protocol_error(errc code, std::string_view cause);
bool is_protocol_error(const error& failure) noexcept;

}  // namespace sluice::redis::detail
