#include <sluice/http2/resets.hpp>

#include <nghttp2/nghttp2.h>

#include <string>
#include <utility>

namespace sluice::http2 {
namespace {

/// Its values are one above the codes, since an error's value is never 0.
class reset_category final : public std::error_category {
 public:
  static const reset_category& only() noexcept {
    static const reset_category category;
    return category;
  }

  const char* name() const noexcept override { return "http2"; }
  std::string message(int value) const override {
    return std::string("reset with ") + nghttp2_http2_strerror(static_cast<std::uint32_t>(value - 1));
  }
  std::error_condition default_error_condition(int /*value*/) const noexcept override {
    return std::errc::connection_reset;
  }
};

}  // namespace

error reset_error(reset_code code, std::string_view explanation) {
  const std::error_code value(std::to_underlying(code) + 1, reset_category::only());
  return {value, "HTTP/2", value.message() + (explanation.empty() ? "" : ": " + std::string(explanation))};
}

std::optional<reset_code> reset_code_of(const error& failure) noexcept {
  if (failure.code().category() != reset_category::only()) return std::nullopt;
  return static_cast<reset_code>(failure.code().value() - 1);
}

}  // namespace sluice::http2
