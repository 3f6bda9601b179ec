#include "http/formats/part_head.hpp"

#include <algorithm>

#include <sluice/http/field_syntax.hpp>
#include <sluice/http/field_value.hpp>

#include "http/formats/percent_escape.hpp"
#include "http/formats/splitting.hpp"

namespace sluice::http::detail {
namespace {

/// Two of them would let a filter in front of us and the application see different parts.
std::optional<std::string_view> only_part_field(const part_head& head, std::string_view name) {
  const auto has_name = [&](const auto& field) { return equal_ignoring_case(field.first, name); };
  if (std::ranges::count_if(head.fields, has_name) > 1) {
    throw malformed_multipart("a part has two of " + std::string(name));
  }
  return head.field(name);
}

/// Browsers and curl leave backslashes as they are, and write a quote as "%22". Other senders escape it with
/// a backslash, and then the first reading fails.
value_with_parameters parse_disposition(std::string_view text) {
  result<value_with_parameters> parsed = value_with_parameters::parse(text, backslash::is_literal);
  if (!parsed) parsed = value_with_parameters::parse(text, backslash::escapes);
  if (!parsed) throw malformed_multipart(parsed.error().message());
  return std::move(*parsed);
}

/// Browsers escape only these three, so any other "%" belongs to the name.
std::string decode_part_name(std::string_view text) {
  return decode_escapes_if(text, [](char byte) { return byte == '"' || byte == '\r' || byte == '\n'; });
}

std::string decode_file_name(std::string_view text) {
  const std::size_t last_separator = text.find_last_of("/\\");
  if (last_separator != std::string_view::npos) text.remove_prefix(last_separator + 1);
  return text == "." || text == ".." ? "" : decode_part_name(text);
}

}  // namespace

void add_part_field(part_head& head, std::string_view line) {
  if (!is_field_value(line)) throw malformed_multipart("a part's head holds a control character");
  if (is_blank(line.front()) && !head.fields.empty()) {  // MIME lets a field go on in the next line.
    std::string& value = head.fields.back().second;
    const std::string_view more = trim_blanks(line);
    value.append(value.empty() || more.empty() ? "" : " ").append(more);
    return;
  }
  const auto [name, value] = split_at_first(':', line);
  if (!value || !is_token(name)) throw malformed_multipart("a line in a part's head is no field");
  head.fields.emplace_back(name, trim_blanks(*value));
}

void interpret_part_fields(part_head& head, bool is_form) {
  if (const auto type = only_part_field(head, "Content-Type")) head.content_type = *type;

  const std::optional<std::string_view> text = only_part_field(head, "Content-Disposition");
  const value_with_parameters disposition = text ? parse_disposition(*text) : value_with_parameters();
  const std::optional<std::string_view> name = disposition.parameter("name");
  if (is_form && (disposition.value != "form-data" || !name)) {
    throw malformed_multipart("a part of a form needs Content-Disposition: form-data, with a name");
  }
  head.name = decode_part_name(name.value_or(""));
  head.file_name = disposition.parameter("filename").transform(decode_file_name);
}

}  // namespace sluice::http::detail
