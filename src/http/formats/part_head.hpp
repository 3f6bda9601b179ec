#pragma once

// What the lines of a part's head mean. These throw what `malformed_multipart` makes.

#include <string_view>

#include <sluice/http/multipart.hpp>

namespace sluice::http::detail {

inline constexpr std::string_view reading_multipart = "read a multipart body";

inline error malformed_multipart(std::string_view cause) {
  return {errc::malformed, reading_multipart, cause};
}

/// Takes a line that is not empty, without its CRLF.
void add_part_field(part_head& head, std::string_view line);

/// Sets the name, the file name and the content type from the fields.
void interpret_part_fields(part_head& head, bool is_form);

}  // namespace sluice::http::detail
