#include <sluice/base/error.hpp>

#include <utility>

namespace sluice {
namespace {

class sluice_category final : public std::error_category {
 public:
  const char* name() const noexcept override { return "sluice"; }

  std::string message(int code) const override {
    switch (static_cast<errc>(code)) {
      case errc::exception: return "an exception was thrown";
      case errc::out_of_bounds: return "past the end of the bytes";
      case errc::queue_full: return "the task queue is full";
      case errc::stopped: return "the loop is shutting down";
      case errc::would_deadlock: return "a loop cannot wait for itself";
      case errc::broken_promise: return "the promise was dropped";
      case errc::closed: return "the channel is closed";
      case errc::aborted: return "the channel was aborted";
      case errc::write_limit: return "too much output is waiting for the peer";
      case errc::unhandled_message: return "no handler takes this message";
      case errc::no_such_handler: return "no such handler";
      case errc::too_long: return "the input is too long";
      case errc::truncated: return "the input ended inside a message";
      case errc::malformed: return "the input is malformed";
      case errc::error_reply: return "the reply reports an error";
      case errc::check_failed: return "a check failed";
    }
    return "unknown error";
  }
};

std::string text_of(std::error_code code) {
  std::string text = code.message();
  // The system's texts are capitalised as sentences; ours follow a colon.
  const bool capitalised = text.size() > 1 && text[0] >= 'A' && text[0] <= 'Z' && text[1] >= 'a';
  if (capitalised) text[0] = static_cast<char>(text[0] - 'A' + 'a');
  return text;
}

std::string join(std::string_view doing, std::string_view cause) {
  return std::string(doing).append(doing.empty() ? "" : ": ").append(cause);
}

}  // namespace

const std::error_category& error_category() noexcept {
  static const sluice_category category;
  return category;
}

struct error::details {
  std::error_code code;
  std::string message;
  std::exception_ptr exception = nullptr;
  std::string leftover = {};
};

error::error(details made) : details_(std::make_shared<const details>(std::move(made))) {}

error::error(std::error_code code, std::string_view doing, std::string_view cause)
    : error(details{.code = code, .message = join(doing, cause.empty() ? text_of(code) : cause)}) {}

error::error(std::errc code, std::string_view doing, std::string_view cause)
    : error(std::make_error_code(code), doing, cause) {}

error::error(const error&) noexcept = default;
error& error::operator=(const error&) noexcept = default;
error::~error() = default;

error error::from_current_exception(std::string_view doing) {
  std::string cause = "an exception of unknown type";
  try {
    throw;
  } catch (const error& ours) {
    return ours;
  } catch (const std::exception& foreign) {
    cause = foreign.what();
  } catch (...) {  // NOLINT(bugprone-empty-catch): `cause` already says all that is known.
  }
  return error(
      details{.code = errc::exception, .message = join(doing, cause), .exception = std::current_exception()});
}

std::error_code error::code() const noexcept { return details_->code; }
const std::string& error::message() const noexcept { return details_->message; }
const char* error::what() const noexcept { return details_->message.c_str(); }
std::exception_ptr error::exception() const noexcept { return details_->exception; }
std::string_view error::leftover() const noexcept { return details_->leftover; }

error error::with_leftover(std::string_view input) const {
  details extended = *details_;
  extended.leftover = input;
  return error(std::move(extended));
}

}  // namespace sluice
