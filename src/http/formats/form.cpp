#include <sluice/http/form.hpp>

#include <algorithm>
#include <utility>

#include <sluice/http/percent_encoding.hpp>

#include "http/formats/percent_escape.hpp"
#include "http/formats/splitting.hpp"

namespace sluice::http {
namespace {

constexpr std::size_t usual_field_count = 8;

std::string encode_form_text(std::string_view text) {
  static constexpr character_set kept = letter_characters | digit_characters | character_set("*-._ ");
  std::string encoded = percent_encode(text, kept);
  std::ranges::replace(encoded, ' ', '+');
  return encoded;
}

}  // namespace

result<form> form::parse(std::string_view text, const form_options& options) {
  form parsed;
  if (!text.empty()) parsed.fields_.reserve(usual_field_count);
  while (!text.empty()) {
    const std::string_view encoded = take_until('&', text);
    if (encoded.empty()) continue;
    if (parsed.size() == options.max_fields) {
      return std::unexpected(error(errc::too_long, "read a form",
                                   "it has more than " + std::to_string(options.max_fields) + " fields"));
    }
    const auto [name, value] = split_at_first('=', encoded);
    parsed.fields_.push_back({decode_escapes(name, ' '), decode_escapes(value.value_or(""), ' ')});
  }
  return parsed;
}

std::optional<std::string_view> form::find(std::string_view name) const& noexcept {
  const auto found = std::ranges::find(fields_, name, &field::name);
  if (found == fields_.end()) return std::nullopt;
  return found->value;
}

std::optional<std::string> form::find(std::string_view name) const&& {
  return std::optional<std::string>(find(name));
}

std::vector<std::string_view> form::find_all(std::string_view name) const& {
  std::vector<std::string_view> values;
  for (const field& each : fields_) {
    if (each.name == name) values.emplace_back(each.value);
  }
  return values;
}

std::vector<std::string> form::find_all(std::string_view name) const&& {
  const std::vector<std::string_view> values = find_all(name);
  return {values.begin(), values.end()};
}

form& form::add(std::string name, std::string value) {
  fields_.push_back({std::move(name), std::move(value)});
  return *this;
}

std::string form::to_string() const {
  std::string text;
  for (const auto& [name, value] : fields_) {
    if (!text.empty()) text += '&';
    text.append(encode_form_text(name)).append("=").append(encode_form_text(value));
  }
  return text;
}

}  // namespace sluice::http
