#pragma once

// Conditional requests (RFC 9110, section 13).

#include <cstdint>
#include <optional>
#include <string_view>

#include <sluice/http/date.hpp>

namespace sluice::http {

/// The values of a request's conditional fields. Join those of a field that comes several times with commas.
struct preconditions {
  std::optional<std::string_view> if_match = {};
  std::optional<std::string_view> if_unmodified_since = {};
  std::optional<std::string_view> if_none_match = {};
  std::optional<std::string_view> if_modified_since = {};
  std::optional<std::string_view> if_range = {};
};

/// What is known of the representation as it is now.
struct validators {
  /// The value of `ETag`, with its quotes. Empty if there is none.
  std::string_view entity_tag = {};
  std::optional<date> last_modified = {};

  /// False for a PUT that would create it.
  bool exists = true;
};

/// What `check_preconditions` says to do.
enum class precondition_verdict : std::uint8_t {
  proceed,       ///< Answer as if there were no conditions.
  ignore_range,  ///< The same, but with all of the representation, because the client's part is out of date.
  not_modified,  ///< Answer 304.
  failed,        ///< Answer 412, and change nothing.
};

/// Evaluates the fields in the order of section 13.2.2, for a request that would otherwise succeed. A date
/// that cannot be read is ignored, and an entity tag that cannot be read matches nothing.
precondition_verdict check_preconditions(std::string_view method_name, const preconditions& asked,
                                         const validators& current, date now) noexcept;

}  // namespace sluice::http
