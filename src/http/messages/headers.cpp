#include <sluice/http/headers.hpp>

#include <algorithm>
#include <array>
#include <functional>
#include <set>

#include <sluice/http/field_syntax.hpp>
#include <sluice/http/field_value.hpp>

#include "http/formats/scan.hpp"
#include "http/messages/message_access.hpp"

namespace sluice::http {
namespace {

/// Gives it without its CRLF.
[[gnu::always_inline]] inline std::string_view take_field_line(std::string_view& lines) noexcept {
  const std::string_view line = lines.substr(0, detail::find_first(lines, 0, detail::is_byte<'\r'>));
  lines.remove_prefix(line.size() + 2);
  return line;
}

/// Takes lines from the front of `lines` until one has that name, and gives its value.
std::optional<std::string_view> next_named(std::string_view& lines, std::string_view name) noexcept {
  while (!lines.empty()) {
    const std::string_view line = take_field_line(lines);
    if (line.size() > name.size() && line[name.size()] == ':' && starts_with_ignoring_case(line, name)) {
      return trim_blanks(line.substr(name.size() + 1));
    }
  }
  return std::nullopt;
}

[[noreturn, gnu::cold, gnu::noinline]] void refuse_field(std::string_view name) {
  if (!is_token(name)) {
    throw error(std::errc::invalid_argument, "add the field '" + std::string(name) + "'",
                "its name is not a token");
  }
  throw error(std::errc::invalid_argument, "add the field " + std::string(name),
              "its value holds a line break or another control character");
}

bool lies_in(std::string_view part, std::string_view whole) noexcept {
  return !std::less()(part.data(), whole.data()) && std::less()(part.data(), whole.data() + whole.size());
}

/// The lines that stay have been checked, so they are only copied.
template <class Unwanted>
headers without(const headers& all, Unwanted is_unwanted) {
  buffer kept(all.text().size());
  std::uint8_t notable = 0;
  for (std::string_view lines = all.text(); !lines.empty();) {
    const std::string_view line = take_field_line(lines);
    const std::string_view name = line.substr(0, line.find(':'));
    if (is_unwanted(name)) continue;
    kept.write(line).write("\r\n");
    notable |= detail::notable_bit(name);
  }
  return detail::message_access::make_headers(std::move(kept), notable);
}

}  // namespace

void headers::iterator::take_line() noexcept {
  const std::size_t colon = detail::find_first(rest_, 0, detail::is_byte<':'>);
  const std::size_t end = detail::find_first(rest_, 0, detail::is_byte<'\r'>);
  current_ = {.name = rest_.substr(0, colon),
              .value = trim_blanks({rest_.data() + colon + 1, end - colon - 1})};
  rest_.remove_prefix(end + 2);
}

headers::headers(std::initializer_list<field> fields) {
  for (const field each : fields) add(each.name, each.value);
}

std::optional<std::string_view> headers::find(std::string_view name) const noexcept {
  std::string_view lines = text();
  return next_named(lines, name);
}

std::vector<std::string_view> headers::find_all(std::string_view name) const {
  std::vector<std::string_view> all;
  for (std::string_view lines = text(); const auto value = next_named(lines, name);) all.push_back(*value);
  return all;
}

std::optional<std::string> headers::joined(std::string_view name) const {
  std::optional<std::string> all;
  for (std::string_view lines = text(); const auto value = next_named(lines, name);) {
    all ? all->append(", ").append(*value) : all.emplace(*value);
  }
  return all;
}

[[gnu::noinline]] bool headers::has_item(std::string_view name, std::string_view item) const noexcept {
  for (std::string_view lines = text(); const auto value = next_named(lines, name);) {
    if (list_contains(*value, item)) return true;
  }
  return false;
}

[[gnu::noinline, gnu::flatten]] headers& headers::add(std::string_view name, std::string_view value) {
  if (!is_token(name) || !is_field_value(value)) refuse_field(name);
  const bytes kept_alive = lies_in(name, text()) || lies_in(value, text()) ? text_.share() : bytes();
  value = trim_blanks(value);
  const std::size_t size = name.size() + value.size() + 4;
  buffer grown = empty() ? buffer(size) : buffer(std::move(text_));
  // Fields that outgrow a small block are mostly followed by several more.
  if (constexpr std::size_t least_growth = 384; grown.room() < size)
    grown.reserve(std::max(size, least_growth));
  detail::write_all(grown, name, std::string_view(": "), value, std::string_view("\r\n"));
  text_ = std::move(grown);
  notable_ |= detail::notable_bit(name);
  return *this;
}

[[gnu::noinline]] headers& headers::set(std::string_view name, std::string_view value) {
  if (!contains(name)) return add(name, value);
  headers changed = *this;
  changed.remove(name).add(name, value);
  return *this = std::move(changed);
}

[[gnu::noinline]] headers& headers::remove(std::string_view name) {
  if (!contains(name)) return *this;
  return *this = without(*this, [name](std::string_view each) { return equal_ignoring_case(each, name); });
}

void remove_hop_by_hop(headers& fields) {
  // RFC 9110, section 7.6.1, and those that are meant for a proxy.
  static constexpr std::array<std::string_view, 8> always{
      "connection",       "keep-alive", "proxy-authenticate", "proxy-authorization",
      "proxy-connection", "te",         "transfer-encoding",  "upgrade"};
  std::set<std::string> named;
  for (const std::string_view list : fields.find_all("Connection")) {
    for (const std::string_view name : list_items(list)) named.insert(to_lower(name));
  }
  fields = without(fields, [&](std::string_view name) {
    const auto is_this = [name](std::string_view each) { return equal_ignoring_case(each, name); };
    return std::ranges::any_of(always, is_this) || (!named.empty() && named.contains(to_lower(name)));
  });
}

}  // namespace sluice::http
