#pragma once

// Escapes such as "%20" (RFC 3986, section 2).

#include <string>
#include <string_view>

#include <sluice/base/error.hpp>
#include <sluice/http/field_syntax.hpp>

namespace sluice::http {

/// The characters that mean nothing special anywhere in a URL.
inline constexpr character_set unreserved_characters =
    letter_characters | digit_characters | character_set("-._~");

/// Escapes every byte but those that are `kept`.
std::string percent_encode(std::string_view text, const character_set& kept = unreserved_characters);

/// A "%" without two hexadecimal digits is an error, and "+" stays as it is. Any byte may come out, also "/"
/// and NUL, so split a path before you decode it.
[[nodiscard]] result<std::string> percent_decode(std::string_view text);

}  // namespace sluice::http
