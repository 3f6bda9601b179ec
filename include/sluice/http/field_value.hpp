#pragma once

// Lists and parameters in the values of fields (RFC 9110, section 5.6).

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <sluice/base/error.hpp>

namespace sluice::http {

/// The items of a comma list, as views without the blanks around them: `for (auto item : list_items(text))`.
///
/// Empty items are passed over, and a comma inside a quoted string separates nothing.
class list_items {
 public:
  using value_type = std::string_view;
  using difference_type = std::ptrdiff_t;

  explicit list_items(std::string_view list) noexcept : rest_(list) { ++*this; }

  // It is its own iterator.
  list_items begin() const noexcept { return *this; }
  std::default_sentinel_t end() const noexcept { return {}; }
  std::string_view operator*() const noexcept { return item_; }
  list_items& operator++() noexcept;
  void operator++(int) noexcept { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const noexcept { return item_.empty(); }

 private:
  std::string_view rest_;
  std::string_view item_;
};

/// Whether one of the items is `token` in any letter case, as "close" is in "TE, Close".
bool list_contains(std::string_view list, std::string_view token) noexcept;

/// What a backslash does in a quoted string. Browsers send form data with literal ones.
enum class backslash : std::uint8_t { escapes, is_literal };

/// A media type, a disposition or the like, as in `text/html; charset="utf-8"`.
struct value_with_parameters {
  /// A name that comes twice is an error, since readers disagree on which one counts.
  [[nodiscard]] static result<value_with_parameters> parse(std::string_view text,
                                                           backslash rule = backslash::escapes);

  /// Takes the name in any letter case.
  std::optional<std::string_view> parameter(std::string_view name) const;

  /// A token, or two with a slash between them. In lower case.
  std::string value;

  /// The names are in lower case, and the values unquoted. A name that stands alone has an empty one.
  std::map<std::string, std::string, std::less<>> parameters = {};
};

/// Picks the content coding that an `Accept-Encoding` value weighs highest. Of equals, the first that is
/// offered wins, and "identity" comes last. There is none if the value forbids even that.
///
/// Where the field is missing, pass an empty value, which gives "identity".
std::optional<std::string_view> choose_coding(std::string_view accept_encoding,
                                              std::span<const std::string_view> offered) noexcept;

}  // namespace sluice::http
