#include <sluice/http/preconditions.hpp>

#include <sluice/http/field_syntax.hpp>

#include "http/formats/splitting.hpp"

namespace sluice::http {
namespace {

enum class tag_comparison : std::uint8_t { strong, weak };

struct parsed_entity_tag {
  bool matches(const parsed_entity_tag& other, tag_comparison comparison) const noexcept {
    return opaque == other.opaque && (comparison == tag_comparison::weak || (!is_weak && !other.is_weak));
  }

  std::string_view opaque;
  bool is_weak;
};

/// A tag is no quoted string: a backslash in it escapes nothing. That is why `list_items` is of no use here.
std::optional<parsed_entity_tag> take_entity_tag(std::string_view& rest) noexcept {
  const bool is_weak = skip_prefix("W/", rest);
  if (!skip_prefix("\"", rest) || !rest.contains('"')) return std::nullopt;
  return parsed_entity_tag{take_until('"', rest), is_weak};
}

bool tag_list_matches(std::string_view list, const validators& current, tag_comparison comparison) noexcept {
  static constexpr character_set separators(", \t");
  if (!current.exists) return false;
  if (trim_blanks(list) == "*") return true;
  std::string_view own_text = current.entity_tag;
  const std::optional<parsed_entity_tag> own = take_entity_tag(own_text);
  if (!own) return false;
  while (true) {
    list.remove_prefix(separators.span(list));
    const std::optional<parsed_entity_tag> listed = take_entity_tag(list);
    if (!listed) return false;
    if (listed->matches(*own, comparison)) return true;
  }
}

/// Nothing unless both dates are known.
std::optional<bool> is_modified_since(std::optional<std::string_view> field_value, const validators& current,
                                      date now) noexcept {
  const std::optional<date> since = field_value ? parse_date(*field_value, now) : std::nullopt;
  if (!since || !current.last_modified) return std::nullopt;
  return *current.last_modified > *since;
}

bool if_range_holds(std::string_view field_value, const validators& current, date now) noexcept {
  if (field_value.starts_with('"')) return field_value == current.entity_tag;
  // Until its second is over, a date is a weak validator.
  return current.last_modified && *current.last_modified < now &&
         parse_date(field_value, now) == current.last_modified;
}

}  // namespace

precondition_verdict check_preconditions(std::string_view method_name, const preconditions& asked,
                                         const validators& current, date now) noexcept {
  using enum precondition_verdict;
  if (method_name == "CONNECT" || method_name == "OPTIONS" || method_name == "TRACE") return proceed;
  const bool only_reads = method_name == "GET" || method_name == "HEAD";

  if (asked.if_match) {
    if (!tag_list_matches(*asked.if_match, current, tag_comparison::strong)) return failed;
  } else if (is_modified_since(asked.if_unmodified_since, current, now).value_or(false)) {
    return failed;
  }

  if (asked.if_none_match) {
    if (tag_list_matches(*asked.if_none_match, current, tag_comparison::weak)) {
      return only_reads ? not_modified : failed;
    }
  } else if (only_reads && !is_modified_since(asked.if_modified_since, current, now).value_or(true)) {
    return not_modified;
  }

  if (method_name != "GET" || !asked.if_range) return proceed;
  return if_range_holds(trim_blanks(*asked.if_range), current, now) ? proceed : ignore_range;
}

}  // namespace sluice::http
