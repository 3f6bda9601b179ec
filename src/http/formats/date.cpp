#include <sluice/http/date.hpp>

#include <algorithm>
#include <cstddef>
#include <ctime>
#include <span>

#include <sluice/http/field_syntax.hpp>
#include <sluice/http/versions.hpp>

#include "http/formats/splitting.hpp"

namespace sluice::http {
namespace {

constexpr std::array<std::string_view, 7> weekday_names{"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                        "Thursday", "Friday", "Saturday"};
constexpr std::array<std::string_view, 12> month_names{"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                                       "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};

/// What follows the weekday. Each of "ydhms" stands for a digit, "_" for a digit of the day or a space, and
/// "b" for a month's name.
struct date_layout {
  std::size_t weekday_length;
  std::string_view pattern;
  bool has_century;
};

constexpr std::array<date_layout, 3> date_layouts{{
    {3, ", dd b yyyy hh:mm:ss GMT", true},
    {std::string_view::npos, ", dd-b-yy hh:mm:ss GMT", false},  // RFC 850
    {3, " b _d hh:mm:ss yyyy", true},                           // asctime
}};

struct date_numbers {
  unsigned year = 0;
  unsigned month = 0;
  unsigned day = 0;
  unsigned hour = 0;
  unsigned minute = 0;
  unsigned second = 0;
};

bool take_date_digit(std::string_view& rest, unsigned& number) noexcept {
  if (rest.empty() || !digit_characters.contains(rest.front())) return false;
  number = 10 * number + static_cast<unsigned>(take_first(1, rest).front() - '0');
  return true;
}

bool take_month_name(std::string_view& rest, unsigned& month) noexcept {
  const auto* const found = std::ranges::find(month_names, take_first(3, rest));
  month = static_cast<unsigned>(found - month_names.begin()) + 1;
  return found != month_names.end();
}

std::optional<date_numbers> match_date(std::string_view text, const date_layout& layout) noexcept {
  date_numbers numbers;
  const auto take_weekday = [&](std::string_view name) {
    return skip_prefix(name.substr(0, layout.weekday_length), text);
  };
  const auto take = [&](char wanted) {
    switch (wanted) {
      case 'y': return take_date_digit(text, numbers.year);
      case 'b': return take_month_name(text, numbers.month);
      case '_': return skip_prefix(" ", text) || take_date_digit(text, numbers.day);
      case 'd': return take_date_digit(text, numbers.day);
      case 'h': return take_date_digit(text, numbers.hour);
      case 'm': return take_date_digit(text, numbers.minute);
      case 's': return take_date_digit(text, numbers.second);
      default: return skip_prefix({&wanted, 1}, text);
    }
  };
  const bool matches = std::ranges::any_of(weekday_names, take_weekday) &&
                       std::ranges::all_of(layout.pattern, take) && text.empty();
  return matches ? std::optional(numbers) : std::nullopt;
}

int year_ending_in(int two_digits, date now) noexcept {
  const std::chrono::year_month_day today(std::chrono::floor<std::chrono::days>(now));
  const int latest = static_cast<int>(today.year()) + 50;
  return latest - (latest - two_digits) % 100;
}

void write_decimal(std::span<char> out, long number) noexcept {
  for (std::size_t at = out.size(); at-- > 0; number /= 10) out[at] = static_cast<char>('0' + number % 10);
}

}  // namespace

[[gnu::noinline]] date_text format_date(date when) noexcept {
  using namespace std::chrono;
  constexpr date earliest = sys_days(year(0) / January / 1);
  constexpr date latest = sys_days(year(10000) / January / 1) - seconds(1);
  when = std::clamp(when, earliest, latest);
  const sys_days midnight = floor<days>(when);
  const year_month_day calendar(midnight);
  const hh_mm_ss clock(when - midnight);

  date_text text{};
  const std::span out(text.characters);
  std::string_view("www, dd bbb yyyy hh:mm:ss GMT").copy(out.data(), out.size());
  weekday_names[weekday(midnight).c_encoding()].copy(out.data(), 3);
  write_decimal(out.subspan(5, 2), static_cast<unsigned>(calendar.day()));
  month_names[static_cast<unsigned>(calendar.month()) - 1].copy(&out[8], 3);
  write_decimal(out.subspan(12, 4), static_cast<int>(calendar.year()));
  write_decimal(out.subspan(17, 2), clock.hours().count());
  write_decimal(out.subspan(20, 2), clock.minutes().count());
  write_decimal(out.subspan(23, 2), clock.seconds().count());
  return text;
}

const date_text& current_date_text() noexcept {
  struct formatted {
    std::time_t second = -1;
    date_text text{};
  };
  static constinit thread_local formatted last;
  // This clock is the kernel's coarse one, which is far cheaper to read.
  if (const std::time_t now = std::time(nullptr); now != last.second)
    last = {.second = now, .text = format_date(date(std::chrono::seconds(now)))};
  return last.text;
}

std::optional<date> parse_date(std::string_view text, date now) noexcept {
  using namespace std::chrono;
  for (const date_layout& layout : date_layouts) {
    const std::optional<date_numbers> read = match_date(trim_blanks(text), layout);
    if (!read) continue;
    const auto digits = static_cast<int>(read->year);
    const year_month_day calendar(year(layout.has_century ? digits : year_ending_in(digits, now)),
                                  month(read->month), day(read->day));
    // The grammar allows for a leap second.
    if (!calendar.ok() || read->hour > 23 || read->minute > 59 || read->second > 60) return std::nullopt;
    return sys_days(calendar) + hours(read->hour) + minutes(read->minute) + seconds(read->second);
  }
  return std::nullopt;
}

}  // namespace sluice::http
