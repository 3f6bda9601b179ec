// A value as one line for people.

#include <sluice/redis/value.hpp>

#include "redis/syntax.hpp"

namespace sluice::redis {
namespace {

std::string listed(std::span<const value> values, bool is_map) {
  std::string text;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i != 0) text += is_map && i % 2 == 1 ? ": " : ", ";
    text += values[i].to_string();
  }
  return text;
}

std::string content_to_string(const value& any) {
  switch (any.kind()) {
    case value_kind::null: return "null";
    case value_kind::null_array: return "*null";
    case value_kind::integer: return std::to_string(any.integer());
    case value_kind::boolean: return any.boolean() ? "true" : "false";
    case value_kind::real: return "," + detail::text_of_real(any.real());
    case value_kind::bulk_string: return detail::quoted(any.text());
    case value_kind::simple_string: return "+" + detail::escaped(any.text());
    case value_kind::verbatim_string: return "=" + detail::escaped(any.format()) + detail::quoted(any.text());
    case value_kind::big_number: return "(" + detail::escaped(any.text());
    case value_kind::simple_error: return "-" + detail::escaped(any.text());
    case value_kind::bulk_error: return "!" + detail::quoted(any.text());
    case value_kind::array: return "[" + listed(any.elements(), false) + "]";
    case value_kind::set: return "~[" + listed(any.elements(), false) + "]";
    case value_kind::map: return "{" + listed(any.elements(), true) + "}";
    case value_kind::push: break;
  }
  return ">[" + listed(any.elements(), false) + "]";
}

}  // namespace

std::string value::to_string() const {
  return (attributes().empty() ? "" : "|{" + listed(attributes(), true) + "} ") + content_to_string(*this);
}

}  // namespace sluice::redis
