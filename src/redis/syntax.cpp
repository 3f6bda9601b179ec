#include "redis/syntax.hpp"

#include <cmath>

namespace sluice::redis {
namespace {

constexpr std::string_view protocol_error_title = "Protocol error";

template <class Number>
std::optional<Number> parse_whole(std::string_view text) noexcept {
  Number number{};
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  return failure == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::string_view without_plus(std::string_view text) noexcept {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

}  // namespace

std::optional<std::int64_t> to_integer(std::string_view text) noexcept {
  if ((text.starts_with('0') && text.size() > 1) || text.starts_with("-0")) return std::nullopt;
  return parse_whole<std::int64_t>(text);
}

namespace detail {

char type_of(value_kind kind, version spoken) noexcept {
  if (kind == value_kind::bulk_string) return '$';
  if (kind == value_kind::array || spoken == version::resp2) return '*';
  if (kind == value_kind::set) return '~';
  return kind == value_kind::map ? '%' : '>';
}

std::optional<std::int64_t> parse_integer(std::string_view text) noexcept {
  return parse_whole<std::int64_t>(without_plus(text));
}

/// This takes every spelling of NaN that libc has, as Redis before 7.2 sends them.
std::optional<double> parse_real(std::string_view text) noexcept {
  return parse_whole<double>(without_plus(text));
}

bool is_big_number(std::string_view text) noexcept {
  if (text.starts_with('+') || text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && std::ranges::all_of(text, [](char each) { return each >= '0' && each <= '9'; });
}

std::string text_of_real(double number) {
  if (std::isnan(number)) return "nan";
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

std::string escaped(std::string_view text) {
  constexpr std::string_view special = "\"\\\n\r\t";
  constexpr std::string_view letters = "\"\\nrt";
  constexpr std::string_view hex_digits = "0123456789abcdef";
  std::string out;
  for (const char each : text) {
    const auto code = static_cast<unsigned char>(each);
    if (const std::size_t place = special.find(each); place != std::string_view::npos) {
      out += {'\\', letters[place]};
    } else if (code < ' ' || code > '~') {
      out += {'\\', 'x', hex_digits[code / 16U], hex_digits[code % 16U]};
    } else {
      out += each;
    }
  }
  return out;
}

std::string as_one_line(std::string_view text) {
  std::string line(text);
  std::ranges::replace_if(line, [](char each) { return each == '\r' || each == '\n'; }, ' ');
  return line;
}

error protocol_error(errc code, std::string_view cause) { return {code, protocol_error_title, cause}; }

bool is_protocol_error(const error& failure) noexcept {
  return failure.message().starts_with(protocol_error_title);
}

}  // namespace detail
}  // namespace sluice::redis
