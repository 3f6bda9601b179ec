#include <sluice/tls/errors.hpp>

#include <string>

namespace sluice::tls {
namespace {

class category final : public std::error_category {
 public:
  const char* name() const noexcept override { return "sluice::tls"; }

  std::string message(int code) const override {
    switch (static_cast<errc>(code)) {
      case errc::bad_file: return "the certificate or key cannot be used";
      case errc::untrusted: return "the peer is not trusted";
      case errc::out_of_date: return "the certificate is out of date";
      case errc::wrong_name: return "the certificate is for another name";
      case errc::refused: return "the peer has refused";
      case errc::protocol: return "the peer has broken the rules of TLS";
      case errc::cut: return "the stream ended without close_notify, so its end may be missing";
    }
    return "unknown error";
  }

  std::error_condition default_error_condition(int code) const noexcept override {
    if (static_cast<errc>(code) == errc::cut) return std::errc::connection_reset;
    return {code, *this};
  }
};

}  // namespace

const std::error_category& error_category() noexcept {
  static const category only;
  return only;
}

}  // namespace sluice::tls
