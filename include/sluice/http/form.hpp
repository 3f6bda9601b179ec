#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/base/error.hpp>

namespace sluice::http {

/// The `Content-Type` of a URL-encoded form.
inline constexpr std::string_view form_media_type = "application/x-www-form-urlencoded";

/// The limits for parsing a `form`.
struct form_options {
  /// A field of two bytes takes many more in memory, so a bound on the text is not enough.
  std::size_t max_fields = 1000;
};

/// The fields of a query string or a URL-encoded form: decoded, in order, and with repeated names.
class form {
 public:
  /// A name and its value, both decoded.
  struct field {
    std::string name;
    std::string value;

    bool operator==(const field&) const = default;
  };

  form() = default;
  form(std::initializer_list<field> fields) : fields_(fields) {}

  /// Reads "a=1&b=x+y", without a "?" in front, as browsers do. The only error is `errc::too_long`.
  [[nodiscard]] static result<form> parse(std::string_view text, const form_options& options = {});

  /// The first value of that name, as a view of this form.
  std::optional<std::string_view> find(std::string_view name) const& noexcept;

  /// A temporary gives a string, so that the result of `query_of(asked).find("q")` can be kept.
  std::optional<std::string> find(std::string_view name) const&&;

  /// All values of that name, in the same two ways.
  std::vector<std::string_view> find_all(std::string_view name) const&;
  std::vector<std::string> find_all(std::string_view name) const&&;

  /// Adds at the end, also if the name is there already.
  form& add(std::string name, std::string value);

  auto begin() const noexcept { return fields_.begin(); }
  auto end() const noexcept { return fields_.end(); }
  std::size_t size() const noexcept { return fields_.size(); }
  bool empty() const noexcept { return fields_.empty(); }

  /// Encoded, for a query or a body.
  std::string to_string() const;

  bool operator==(const form&) const = default;

 private:
  std::vector<field> fields_;
};

}  // namespace sluice::http
