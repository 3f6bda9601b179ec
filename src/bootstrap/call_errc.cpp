#include <sluice/bootstrap/call_errc.hpp>

#include <string>

namespace sluice {
namespace {

class call_category final : public std::error_category {
 public:
  const char* name() const noexcept override { return "sluice.call"; }
  std::string message(int /*code*/) const override { return "the reply reports an error"; }
};

}  // namespace

std::error_code make_error_code(call_errc code) noexcept {
  static const call_category category;
  return {static_cast<int>(code), category};
}

}  // namespace sluice
