#include <sluice/mqtt/topic.hpp>

#include <simdjson.h>

#include <sluice/mqtt/detail/level_cursor.hpp>

#include "mqtt/plain_topic.hpp"

namespace sluice::mqtt {
namespace {

constexpr std::string_view wildcards = "+#";

bool has_wildcard(std::string_view text) noexcept { return text.contains('+') || text.contains('#'); }

}  // namespace

bool is_text(std::string_view any) noexcept {
  return any.empty() || detail::is_plain_topic(any) ||
         (any.size() <= detail::longest_field && !any.contains('\0') &&
          simdjson::validate_utf8(any.data(), any.size()));
}

bool is_topic_name(std::string_view any) noexcept {
  return !any.empty() && !has_wildcard(any) && is_text(any);
}

bool is_topic_filter(std::string_view any) noexcept {
  for (detail::level_cursor levels(any); !levels.at_end();) {
    const std::string_view level = levels.next();
    if (has_wildcard(level) && level != "+" && (level != "#" || !levels.at_end())) return false;
  }
  return !any.empty() && is_text(any);
}

bool matches(std::string_view filter, std::string_view topic) noexcept {
  if (topic.starts_with('$') && has_wildcard(filter.substr(0, 1))) return false;
  detail::level_cursor given(topic);
  for (detail::level_cursor wanted(filter); !wanted.at_end();) {
    const std::string_view level = wanted.next();
    if (level == "#") return true;
    if (given.at_end() || (given.next() != level && level != "+")) return false;
  }
  return given.at_end();
}

std::string_view literal_prefix(std::string_view filter) noexcept {
  if (filter.ends_with("/#")) filter.remove_suffix(2);  // It matches its parent too.
  return filter.substr(0, filter.find_first_of(wildcards));
}

std::optional<shared_filter> as_shared(std::string_view filter) noexcept {
  constexpr std::string_view mark = "$share/";
  if (!filter.starts_with(mark)) return std::nullopt;
  filter.remove_prefix(mark.size());
  const std::size_t slash = filter.find('/');
  return shared_filter{.group = filter.substr(0, slash),
                       .filter = slash == std::string_view::npos ? "" : filter.substr(slash + 1)};
}

}  // namespace sluice::mqtt
