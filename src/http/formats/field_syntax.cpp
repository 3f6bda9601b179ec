#include <sluice/http/field_syntax.hpp>

#include "http/formats/scan.hpp"

namespace sluice::http {

// One look at sixteen bytes settles the usual text, and only the rest is tested a byte at a time.

bool is_token(std::string_view text) noexcept {
  return detail::has_any(text, detail::may_end_name) ? token_characters.contains_all(text) : !text.empty();
}

bool is_field_value(std::string_view text) noexcept {
  return !detail::has_any(text, detail::is_control) || field_value_characters.contains_all(text);
}

}  // namespace sluice::http
