#include <sluice/http/field_value.hpp>

#include <algorithm>
#include <utility>

#include <sluice/http/field_syntax.hpp>

#include "http/formats/splitting.hpp"

namespace sluice::http {
namespace {

std::size_t end_of_list_item(std::string_view list) noexcept {
  bool is_quoted = false;
  for (std::size_t at = 0; at < list.size(); ++at) {
    if (list[at] == ',' && !is_quoted) return at;
    if (list[at] == '"') is_quoted = !is_quoted;
    if (list[at] == '\\' && is_quoted) ++at;
  }
  return list.size();
}

/// More than a token's, because multipart boundaries such as `--=_Part/1` come unquoted.
constexpr character_set unquoted_value_characters = token_characters | character_set("()/:=?@[]");

/// Nothing if a quoted string has no end.
std::optional<std::string> take_parameter_value(std::string_view& rest, backslash rule) {
  if (!skip_prefix("\"", rest)) return std::string(take_first(unquoted_value_characters.span(rest), rest));
  std::string value;
  while (!rest.empty()) {
    if (skip_prefix("\"", rest)) return value;
    if (rule == backslash::escapes) skip_prefix("\\", rest);
    value += take_first(1, rest);
  }
  return std::nullopt;
}

std::unexpected<error> bad_parameters(std::string_view cause) {
  return std::unexpected(error(errc::malformed, "read a value with parameters", cause));
}

/// Reads "q=0.5" as 500.
std::optional<int> parse_weight(std::string_view text) noexcept {
  if (!starts_with_ignoring_case(text, "q=")) return std::nullopt;
  const auto [units, fraction] = split_at_first('.', text.substr(2));
  const std::string_view decimals = fraction.value_or("");
  if (units != "0" && units != "1") return std::nullopt;
  if (decimals.size() > 3 || !digit_characters.contains_all(decimals)) return std::nullopt;
  int weight = units[0] - '0';
  for (std::size_t i = 0; i < 3; ++i) weight = 10 * weight + (i < decimals.size() ? decimals[i] - '0' : 0);
  return weight <= 1000 ? std::optional(weight) : std::nullopt;
}

/// Nothing if the list names neither the coding nor "*". An item with a malformed weight counts for nothing.
std::optional<int> weight_of_coding(std::string_view coding, std::string_view accepted) noexcept {
  std::optional<int> weight_of_others;
  for (const std::string_view item : list_items(accepted)) {
    const auto [before, after] = split_at_first(';', item);
    const std::optional<int> weight = after ? parse_weight(trim_blanks(*after)) : 1000;
    if (!weight) continue;
    std::string_view name = trim_blanks(before);
    if (equal_ignoring_case(name, "x-gzip")) name = "gzip";
    if (equal_ignoring_case(name, coding)) return weight;
    if (name == "*") weight_of_others = weight;
  }
  return weight_of_others;
}

}  // namespace

list_items& list_items::operator++() noexcept {
  item_ = {};
  while (item_.empty() && !rest_.empty()) {
    item_ = trim_blanks(take_first(end_of_list_item(rest_), rest_));
    skip_prefix(",", rest_);
  }
  return *this;
}

bool list_contains(std::string_view list, std::string_view token) noexcept {
  return std::ranges::any_of(list_items(list),
                             [&](std::string_view item) { return equal_ignoring_case(item, token); });
}

result<value_with_parameters> value_with_parameters::parse(std::string_view text, backslash rule) {
  if (!is_field_value(text)) return bad_parameters("it holds a control character");
  const std::string_view first = trim_blanks(take_first(text.find(';'), text));
  if (const auto [type, subtype] = split_at_first('/', first);
      !is_token(type) || (subtype && !is_token(*subtype))) {
    return bad_parameters("it must start with a token or a media type");
  }

  value_with_parameters parsed{.value = to_lower(first)};
  while (skip_prefix(";", text)) {
    text = trim_blanks(text);
    const std::string name = to_lower(take_first(token_characters.span(text), text));
    if (name.empty()) continue;
    std::optional<std::string> value = skip_prefix("=", text) ? take_parameter_value(text, rule) : "";
    if (!value) return bad_parameters("a quoted string has no end");
    if (!parsed.parameters.emplace(name, std::move(*value)).second) {
      return bad_parameters("'" + name + "' comes twice");
    }
    text = trim_blanks(text);
  }
  if (!text.empty()) return bad_parameters("a parameter must be name=value or name=\"value\"");
  return parsed;
}

std::optional<std::string_view> value_with_parameters::parameter(std::string_view name) const {
  const auto found = parameters.find(to_lower(name));
  if (found == parameters.end()) return std::nullopt;
  return found->second;
}

std::optional<std::string_view> choose_coding(std::string_view accept_encoding,
                                              std::span<const std::string_view> offered) noexcept {
  std::optional<std::string_view> best;
  int best_weight = 0;
  const auto consider = [&](std::string_view coding, int weight_if_unlisted) {
    const int weight = weight_of_coding(coding, accept_encoding).value_or(weight_if_unlisted);
    if (weight <= best_weight) return;
    best = coding;
    best_weight = weight;
  };
  for (const std::string_view coding : offered) consider(coding, 0);
  consider("identity", 1);
  return best;
}

}  // namespace sluice::http
