#include <sluice/redis/detail/scanner.hpp>

#include "redis/syntax.hpp"
#include "redis/usual_reader.hpp"

namespace sluice::redis::detail {
namespace {

/// Limits are cut to this, so that no sum of them overflows.
constexpr std::size_t boundless = SIZE_MAX / 8;

constexpr std::size_t deepest_allowed = 1024;
constexpr std::size_t shortest_element = std::string_view("_\r\n").size();

bool is_one_of(char type, std::string_view types) noexcept { return types.contains(type); }

std::unexpected<error> malformed(std::string_view cause) {
  return std::unexpected(protocol_error(errc::malformed, cause));
}

[[gnu::cold, gnu::noinline]] error over(std::string_view what, std::size_t limit, std::string_view unit) {
  return protocol_error(errc::too_long, std::string(what).append(std::to_string(limit)).append(unit));
}

/// The first two are Redis's own words.
std::unexpected<error> invalid_line(char type) {
  if (type == '*') return malformed("invalid multibulk length");
  if (type == '$') return malformed("invalid bulk length");
  return malformed(std::string("invalid line of type '") + type + "'");
}

bool is_scalar(char type, std::string_view text) noexcept {
  switch (type) {
    case ':': return parse_integer(text).has_value();
    case ',': return parse_real(text).has_value();
    case '(': return is_big_number(text);
    case '#': return text == "t" || text == "f";
    case '_': return text.empty();
    default: return !text.contains('\r');
  }
}

}  // namespace

scanner::scanner(grammar expected, const decoder_options& limits)
    : limits_{.max_length = std::min(limits.max_length, boundless),
              .max_line = std::min(limits.max_line, boundless),
              .max_elements = std::min(limits.max_elements, boundless),
              .max_depth = limits.max_depth},
      grammar_(expected) {
  if (limits.max_depth == 0 || limits.max_depth > deepest_allowed)
    throw error(std::errc::invalid_argument, "make a Redis decoder", "max_depth must be from 1 to 1024");
}

std::size_t scanner::most_input(const decoder_options& limits) noexcept {
  return std::min(limits.max_length, boundless) + std::min(limits.max_line, boundless) + (2 * longest_header);
}

void scanner::reset() noexcept {
  open_.clear();
  at_ = {};
}

[[gnu::flatten]] result<std::size_t> scanner::scan(bytes& input) {
  while (at_.next != part::nothing) {
    const result<bool> has_moved = step(input.view().substr(at_.offset));
    // Only an error that consumes nothing ends the channel, so what was skipped goes in a call of its own.
    if (!has_moved && (!at_.is_skipping || at_.offset == 0)) return std::unexpected(has_moved.error());
    if (!has_moved.value_or(false)) break;
    if (at_.is_skipping) continue;
    if (const std::optional<error> too_long = excess()) {
      at_.is_skipping = true;
      drop_scanned(input);
      return std::unexpected(*too_long);
    }
  }
  if (at_.is_skipping) drop_scanned(input);
  if (at_.next != part::nothing) return 0;
  const std::size_t size = at_.offset;
  reset();
  return size;
}

[[gnu::noinline]] void scanner::drop_scanned(bytes& input) {
  input.skip(std::exchange(at_.offset, 0));
  if (at_.next == part::nothing) reset();
}

[[gnu::noinline]] error scanner::too_many_elements() const {
  return over("a message has over ", limits_.max_elements, " elements");
}

std::optional<error> scanner::excess() const {
  if (at_.next == part::rest_of_long_line) return over("a line is over ", limits_.max_line, " bytes");
  if (at_.elements > limits_.max_elements) return too_many_elements();
  const std::uint64_t body = at_.next == part::body || at_.next == part::format ? at_.body_left + 2 : 0;
  const std::uint64_t elements_left = open_.empty() || open_.back().is_streamed ? 0 : open_.back().count;
  if (at_.offset + body + (elements_left * shortest_element) > limits_.max_length)
    return over("a message is over ", limits_.max_length, " bytes");
  return std::nullopt;
}

result<bool> scanner::step(std::string_view rest) {
  if (rest.empty()) return false;
  if (at_.next == part::line) return step_over_usual(rest) ? true : step_over_line(rest);
  if (at_.next != part::rest_of_long_line) return step_over_body(rest);
  const std::size_t line_feed = rest.find('\n');
  at_.offset += line_feed == std::string_view::npos ? rest.size() : line_feed + 1;
  if (line_feed != std::string_view::npos) end_element();
  return true;
}

/// A short cut for a bulk string, an integer or an array's header within a value.
bool scanner::step_over_usual(std::string_view rest) {
  if (grammar_ != grammar::values || at_.searched != 0 || at_.is_in_streamed_string) return false;
  usual_reader in(rest);
  std::size_t count = 0;
  if (std::string_view text; in.read_bulk_string(text) || in.read_count(':', count)) {
    begin_element();
    end_element();
  } else if (open_.size() < limits_.max_depth && in.read_count('*', count)) {
    open_aggregate('*', count);
  }
  at_.offset += in.consumed();
  return in.consumed() != 0;
}

[[gnu::noinline]] result<bool> scanner::step_over_body(std::string_view rest) {
  if (at_.next == part::format) {
    if (rest.size() <= format_size) return false;
    if (rest[format_size] != ':') return malformed("a verbatim string has no format");
    at_.next = part::body;
  } else if (at_.body_left != 0) {
    const std::size_t present = std::min<std::uint64_t>(at_.body_left, rest.size());
    at_.offset += present;
    at_.body_left -= present;
  } else {
    if (rest.size() < line_end.size()) return false;
    if (!rest.starts_with(line_end)) return malformed("a bulk string does not end with CRLF");
    at_.offset += line_end.size();
    at_.next = part::line;
    if (!at_.is_in_streamed_string) end_element();
  }
  return true;
}

[[gnu::noinline]] result<bool> scanner::step_over_line(std::string_view rest) {
  const char type = rest.front();
  const bool is_inline = grammar_ == grammar::commands && open_.empty() && type != '*';
  if (const result<void> allowed = is_inline ? result<void>() : check_type(type); !allowed)
    return std::unexpected(allowed.error());

  const bool is_text = is_inline || is_one_of(type, "+-,(");
  const std::size_t longest =
      is_text ? limits_.max_line + (is_inline ? 0 : 1) : longest_header - line_end.size();
  const std::string_view window = rest.substr(0, longest + line_end.size());
  const std::size_t line_feed = window.find('\n', at_.searched);
  std::string_view line = window.substr(0, line_feed);
  const bool has_carriage_return = line.ends_with('\r');
  line.remove_suffix(has_carriage_return ? 1 : 0);

  if (line.size() > longest) {
    if (!is_text) return invalid_line(type);
    begin_element();
    at_.next = part::rest_of_long_line;
    at_.offset += longest + 1;
  } else if (line_feed == std::string_view::npos) {
    at_.searched = window.size();
    return false;
  } else {
    if (is_inline) end_element();
    if (!is_inline && !(has_carriage_return && take_line(type, line.substr(1)))) return invalid_line(type);
    at_.offset += line_feed + 1;
  }
  at_.searched = 0;
  return true;
}

result<void> scanner::check_type(char type) const {
  const auto unexpected = [type](std::string_view expected) {
    return malformed("expected " + std::string(expected) + ", got '" + escaped({&type, 1}) + "'");
  };
  if (grammar_ == grammar::commands) return open_.empty() || type == '$' ? result<void>() : unexpected("'$'");
  if (at_.is_in_streamed_string) return type == ';' ? result<void>() : unexpected("';'");
  if (is_one_of(type, "*%~>|")) {
    if (open_.size() < limits_.max_depth) return {};
    return std::unexpected(over("a message is nested over ", limits_.max_depth, " deep"));
  }
  const bool may_end = !open_.empty() && open_.back().is_streamed && !at_.follows_attribute &&
                       (open_.back().type != '%' || open_.back().count % 2 == 0);
  return is_one_of(type, "$+:-_,#(=!") || (type == '.' && may_end) ? result<void>() : unexpected("a value");
}

/// Returns whether the line is valid.
bool scanner::take_line(char type, std::string_view text) {
  if (is_one_of(type, "$=!;")) return take_string_header(type, text);
  if (is_one_of(type, "*%~>|")) return take_aggregate_header(type, text);
  if (type == '.' ? !text.empty() : !is_scalar(type, text)) return false;
  type == '.' ? open_.pop_back() : begin_element();
  end_element();
  return true;
}

bool scanner::take_string_header(char type, std::string_view text) {
  if (type == '$' && grammar_ == grammar::values && (text == "?" || text == "-1")) {
    begin_element();
    at_.is_in_streamed_string = text == "?";
    if (!at_.is_in_streamed_string) end_element();
    return true;
  }
  const std::int64_t length = to_integer(text).value_or(-1);
  if (length < (type == '=' ? std::int64_t{format_size + 1} : 0)) return false;
  if (type != ';') begin_element();
  if (type == ';' && length == 0) {
    at_.is_in_streamed_string = false;
    end_element();
  } else {
    at_.next = type == '=' ? part::format : part::body;
    at_.body_left = static_cast<std::uint64_t>(length);
  }
  return true;
}

bool scanner::take_aggregate_header(char type, std::string_view text) {
  if (text == "?" && grammar_ == grammar::values && is_one_of(type, "*%~")) {
    begin_element();
    open_.push_back({.count = 0, .type = type, .is_streamed = true});
    return true;
  }
  const std::optional<std::int64_t> declared = to_integer(text);
  // Redis takes any negative count for an empty command.
  if (!declared || (*declared < 0 && grammar_ == grammar::values && (type != '*' || *declared != -1)))
    return false;
  open_aggregate(type, static_cast<std::uint64_t>(std::max<std::int64_t>(*declared, 0)) *
                           (is_one_of(type, "%|") ? 2U : 1U));
  return true;
}

void scanner::open_aggregate(char type, std::uint64_t count) {
  if (type != '|') begin_element();
  at_.elements += std::min<std::uint64_t>(count, boundless + 1);
  open_.push_back({.count = count, .type = type, .is_streamed = false});
  if (count == 0) end_element();
}

void scanner::begin_element() noexcept {
  at_.follows_attribute = false;
  if (open_.empty()) return;
  if (!open_.back().is_streamed) return (void)--open_.back().count;
  ++open_.back().count;
  ++at_.elements;
}

/// Also ends the aggregates whose last element this was. An attribute is no element: its value is still to
/// come.
void scanner::end_element() noexcept {
  at_.next = part::line;
  while (!open_.empty() && !open_.back().is_streamed && open_.back().count == 0) {
    at_.follows_attribute = open_.back().type == '|';
    open_.pop_back();
    if (at_.follows_attribute) return;
  }
  if (open_.empty()) at_.next = part::nothing;
}

}  // namespace sluice::redis::detail
