#pragma once

// The forms of a request's target other than a path (RFC 9112, section 3.2).

#include <string_view>

#include <sluice/http/field_syntax.hpp>

namespace sluice::http::detail {

inline constexpr character_set scheme_characters =
    letter_characters | digit_characters | character_set("+-.");

/// The host and port of a target such as "http://example.com/a". Any other throws a `status_error`.
std::string_view checked_authority_of(std::string_view target);

}  // namespace sluice::http::detail
