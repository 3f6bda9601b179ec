// The values of HTTP's fields, each against what must hold for any input.

#include <algorithm>
#include <array>

#include <sluice/http/cookie.hpp>
#include <sluice/http/field_syntax.hpp>
#include <sluice/http/field_value.hpp>
#include <sluice/http/preconditions.hpp>
#include <sluice/http/range.hpp>

#include "harness.hpp"

namespace sluice::fuzz::field_values_fuzz {
namespace {

constexpr http::date some_day(std::chrono::seconds(1'800'000'000));

void check_list(const std::string& text) {
  for (const std::string_view item : http::list_items(text)) {
    check(!item.empty() && item == http::trim_blanks(item) && *http::list_items(item) == item);
  }
  constexpr std::array<std::string_view, 1> offered{"br"};
  const std::optional<std::string_view> coding = http::choose_coding(text, offered);
  if (coding != "identity") check(text.contains('*') || to_lower(text).contains(coding.value_or("identity")));
}

void check_parameters(const std::string& text) {
  const auto parsed = http::value_with_parameters::parse(text);
  if (!parsed) return;
  std::string written = parsed->value;
  for (const auto& [name, value] : parsed->parameters) {
    written.append(";").append(name).append("=\"");
    for (const char byte : value) written += {'\\', byte};
    written += '"';
  }
  const auto again = http::value_with_parameters::parse(written);
  check(again && again->value == parsed->value && again->parameters == parsed->parameters);
}

void check_date(const std::string& text) {
  const std::optional<http::date> when = http::parse_date(text, some_day);
  if (!when || text.contains(":60")) return;
  const http::date_text written = http::format_date(*when);
  check(http::parse_date(written.view(), some_day) == when);
  check(text.contains(written.view().substr(17, 8)) && text.contains(written.view().substr(8, 3)));
}

void check_cookies(const std::string& text) {
  for (const auto& [name, value] : http::parse_cookies(text)) {
    check(http::find_cookie(text, name).has_value() && !value.contains(';'));
  }
  try {
    const std::string written = http::format_set_cookie({.name = "a", .value = text, .path = "/" + text});
    check(http::is_field_value(written) && std::ranges::count(written, ';') == 4);
    check(http::find_cookie(written, "a") == text);
  } catch (const error& refusal) {
    check(refusal == std::errc::invalid_argument);
  }
}

void check_ranges(const std::string& text, std::uint64_t total) {
  const auto ranges = http::select_ranges("bytes=" + text, total);
  if (!ranges) return;
  std::uint64_t allowance = total;
  for (const auto [offset, size] : *ranges) {
    check(size != 0 && offset < total && size <= total - offset && size <= allowance);
    allowance -= size;
  }
}

void check_entity_tags(const std::string& text) {
  const auto verdict_on = [](const http::preconditions& asked) {
    return http::check_preconditions("GET", asked, {.entity_tag = R"("a")"}, some_day);
  };
  const bool matches_strongly = verdict_on({.if_match = text}) == http::precondition_verdict::proceed;
  const bool matches_weakly = verdict_on({.if_none_match = text}) != http::precondition_verdict::proceed;
  check(matches_weakly || !matches_strongly);
  check(!matches_weakly || text.contains(R"("a")") || http::trim_blanks(text) == "*");
}

const target field_values_target([](input& in) {
  const std::uint64_t total = in.ConsumeBool() ? draw_limit(in) : UINT64_MAX;
  const std::string text = in.ConsumeRemainingBytesAsString();
  for (const auto check_one : {check_list, check_parameters, check_date, check_cookies, check_entity_tags}) {
    check_one(text);
  }
  check_ranges(text, total);
});

}  // namespace
}  // namespace sluice::fuzz::field_values_fuzz
