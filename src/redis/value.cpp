#include <sluice/redis/value.hpp>

#include <algorithm>
#include <cmath>

#include "redis/syntax.hpp"

namespace sluice::redis {
namespace {

std::size_t memory_of(const std::vector<value>& values) noexcept {
  std::size_t total = values.size() * sizeof(value);
  for (const value& each : values) total += each.size_hint();
  return total;
}

std::vector<value> in_pairs(std::vector<value> keys_and_values) {
  if (keys_and_values.size() % 2 != 0)
    throw error(std::errc::invalid_argument, "make a Redis map", "its last key has no value");
  return keys_and_values;
}

bool has_line_break(std::string_view text) noexcept { return text.contains('\r') || text.contains('\n'); }

}  // namespace

struct value::nested {
  nested(std::vector<value> its_elements, std::vector<value> its_attributes)
      : elements(std::move(its_elements)),
        attributes(std::move(its_attributes)),
        memory(memory_of(elements) + memory_of(attributes)) {}

  std::vector<value> elements;
  std::vector<value> attributes;
  std::size_t memory;
};

value::value(bytes data)
    : value(value_kind::bulk_string,
            data.size() <= sizeof(short_content) ? data.view() : std::string_view()) {
  if (data.size() > sizeof(short_content)) long_text_ = std::move(data);
}

value::value(value_kind kind, std::vector<value> elements)
    : kind_(kind), nested_(std::make_shared<const nested>(std::move(elements), std::vector<value>())) {}

value& value::operator=(value other) noexcept {
  kind_ = other.kind_;
  short_size_ = other.short_size_;
  short_ = other.short_;
  long_text_ = std::move(other.long_text_);
  nested_ = std::move(other.nested_);
  return *this;
}

value value::simple(std::string_view text) {
  return has_line_break(text) ? simple(detail::as_one_line(text)) : value(value_kind::simple_string, text);
}

value value::error(std::string_view text) {
  value line = simple(text);
  line.kind_ = value_kind::simple_error;
  return line;
}

value value::verbatim(std::string_view text, std::string_view format) {
  if (format.size() != detail::format_size) {
    throw sluice::error(std::errc::invalid_argument, "make a verbatim string",
                        "its format must have three characters");
  }
  return {value_kind::verbatim_string, std::string_view(std::string(format).append(text))};
}

value value::big_number(std::string_view digits) {
  if (!detail::is_big_number(digits))
    throw sluice::error(std::errc::invalid_argument, "make a big number",
                        "it must be digits, with at most a sign");
  return {value_kind::big_number, digits};
}

value value::map(std::vector<value> keys_and_values) {
  return {value_kind::map, in_pairs(std::move(keys_and_values))};
}
value value::array(std::vector<value> elements) { return {value_kind::array, std::move(elements)}; }
value value::set(std::vector<value> elements) { return {value_kind::set, std::move(elements)}; }
value value::push(std::vector<value> elements) { return {value_kind::push, std::move(elements)}; }

value value::with_attributes(std::vector<value> keys_and_values) const {
  value same = *this;
  same.nested_ = std::make_shared<const nested>(nested_ ? nested_->elements : std::vector<value>(),
                                                in_pairs(std::move(keys_and_values)));
  return same;
}

void value::refuse_reading(std::string_view as) const {
  constexpr std::size_t most_shown = 100;
  const std::string shown = size_hint() > 10 * most_shown ? "another kind of value" : to_string();
  throw sluice::error(errc::malformed, "read a Redis value as " + std::string(as),
                      "it is " + shown.substr(0, most_shown));
}

bytes value::share_text() const {
  const std::string_view wanted = text();
  return long_text_.empty() ? bytes::copy_of(wanted) : long_text_.slice(long_text_.size() - wanted.size());
}

std::string_view value::format() const& {
  if (kind_ != value_kind::verbatim_string) refuse_reading("a verbatim string");
  return stored_text().substr(0, detail::format_size);
}

std::int64_t value::integer() const {
  if (kind_ == value_kind::integer || kind_ == value_kind::boolean) return short_.integer;
  const auto number = is_text() ? detail::parse_integer(text()) : std::nullopt;
  if (!number) refuse_reading("an integer");
  return *number;
}

double value::real() const {
  if (kind_ == value_kind::real) return short_.real;
  if (kind_ == value_kind::integer) return static_cast<double>(short_.integer);
  const auto number = is_text() ? detail::parse_real(text()) : std::nullopt;
  if (!number) refuse_reading("a real number");
  return *number;
}

bool value::boolean() const {
  const bool is_number = kind_ == value_kind::boolean || kind_ == value_kind::integer;
  if (!is_number || short_.integer < 0 || short_.integer > 1) refuse_reading("a boolean");
  return short_.integer == 1;
}

std::span<const value> value::elements() const& {
  if (!is_aggregate()) refuse_reading("an aggregate");
  return nested_ ? nested_->elements : std::span<const value>();
}

const value& value::at(std::size_t index) const& {
  const std::span<const value> all = elements();
  if (index >= all.size()) {
    throw sluice::error(errc::out_of_bounds, "read element " + std::to_string(index) + " of a Redis value",
                        "it has " + std::to_string(all.size()));
  }
  return all[index];
}

const value* value::find(std::string_view key) const& {
  const std::span<const value> all = elements();
  if (all.size() % 2 != 0) refuse_reading("a map");
  for (std::size_t i = 0; i < all.size(); i += 2) {
    if (all[i].is_text() && all[i].text() == key) return &all[i + 1];
  }
  return nullptr;
}

std::optional<value> value::find(std::string_view key) const&& {
  const value* const found = find(key);
  return found != nullptr ? std::optional(*found) : std::nullopt;
}

std::span<const value> value::attributes() const& noexcept {
  return nested_ ? nested_->attributes : std::span<const value>();
}

std::size_t value::size_hint() const noexcept { return long_text_.size() + (nested_ ? nested_->memory : 0); }

bool value::operator==(const value& other) const {
  if (kind_ != other.kind_ || !std::ranges::equal(attributes(), other.attributes())) return false;
  if (is_aggregate()) return std::ranges::equal(elements(), other.elements());
  if (is_text()) return stored_text() == other.stored_text();
  if (kind_ == value_kind::real)
    return real() == other.real() || (std::isnan(real()) && std::isnan(other.real()));
  return is_null() || integer() == other.integer();
}

}  // namespace sluice::redis
