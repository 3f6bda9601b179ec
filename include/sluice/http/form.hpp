#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/base/error.hpp>

namespace sluice::http {

inline constexpr std::string_view form_media_type = "application/x-www-form-urlencoded";

struct form_options {
  /// A field of two bytes takes many more in memory, so a bound on the text is not enough.
  std::size_t max_fields = 1000;
};

/// The fields of a query string or a URL-encoded form: decoded, in order, and with repeated names.
class form {
 public:
  struct field {
    std::string name;
    std::string value;

    bool operator==(const field&) const = default;
  };

  form() = default;
  form(std::initializer_list<field> fields) : fields_(fields) {}

  /// Reads "a=1&b=x+y", without a "?" in front, as browsers do. The only error is `errc::too_long`.
  static result<form> parse(std::string_view text, const form_options& options = {});

  /// The first value of that name. These two give views of this form.
  std::optional<std::string_view> find(std::string_view name) const noexcept;
  std::vector<std::string_view> find_all(std::string_view name) const;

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
