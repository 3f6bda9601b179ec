#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace bench {

/// The head of an HTTP/1.1 response, as its bytes arrive.
class response_head {
 public:
  /// Takes what belongs to the head off the front of `received`, and returns whether the head is now whole.
  bool gather(std::string_view& received);

  bool has_status(std::string_view code) const;

  /// The value of the first field with this name, in any case.
  std::optional<std::string_view> field(std::string_view name) const;

  /// Throws an error that quotes the head, unless `holds`.
  void require(bool holds, std::string_view expectation) const;

  std::string_view text() const noexcept { return text_; }
  void clear() noexcept { text_.clear(); }

 private:
  std::string text_;
};

}  // namespace bench
