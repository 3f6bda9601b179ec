#pragma once

#if __cplusplus <= 202002L
#error "Sluice needs C++23: compile with -std=c++23"
#endif

#include <cstdint>
#include <exception>
#include <expected>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>

namespace sluice {

/// The failures that are Sluice's own. Those of the system keep their `std::errc` codes.
enum class errc : std::uint8_t {
  exception = 1,      ///< User code threw something other than an `error`.
  out_of_bounds,      ///< A read went past the end of the bytes.
  queue_full,         ///< An executor's bound refused a task.
  stopped,            ///< The executor is shutting down or has ended.
  would_deadlock,     ///< A loop waited for something that only it can do.
  broken_promise,     ///< A promise was dropped before it was completed.
  closed,             ///< The channel takes no more writes.
  aborted,            ///< The channel was ended without sending what it had queued.
  write_limit,        ///< Too much output was waiting for the peer.
  unhandled_message,  ///< No handler declared a message's type.
  no_such_handler,    ///< A pipeline has no handler of that name.
  too_long,           ///< Input passed a decoder's limit.
  truncated,          ///< Input ended inside a message.
  malformed,          ///< Input broke the rules of its protocol.
  error_reply,        ///< A call's reply reports an error. Its connection is in good order.
  check_failed,       ///< A tool of `sluice::testing` found a fault.
};

const std::error_category& error_category() noexcept;

inline std::error_code make_error_code(errc code) noexcept {
  return {static_cast<int>(code), error_category()};
}

}  // namespace sluice

template <>
struct std::is_error_code_enum<sluice::errc> : std::true_type {};

namespace sluice {

/// The one error type: a code plus what was being done, as in "bind 127.0.0.1:80: permission denied".
///
/// It is a value in results, futures and error events, and it is what Sluice throws. Copies are cheap.
class error final : public std::exception {
 public:
  /// The message is "`doing`: `cause`". Without a cause, the code's own text stands in.
  error(std::error_code code, std::string_view doing, std::string_view cause = {});
  error(std::errc code, std::string_view doing, std::string_view cause = {});

  // There is no move, so that no error is ever empty.
  error(const error&) noexcept;
  error& operator=(const error&) noexcept;
  ~error() override;

  /// Call inside a `catch`. A caught `error` comes back as it is; anything else gets `errc::exception`.
  static error from_current_exception(std::string_view doing);

  std::error_code code() const noexcept;
  const std::string& message() const noexcept;
  const char* what() const noexcept override;

  /// The foreign exception that this error stands for, or null.
  std::exception_ptr exception() const noexcept;

  /// The undecoded input of an `errc::truncated` error.
  std::string_view leftover() const noexcept;
  [[nodiscard]] error with_leftover(std::string_view input) const;

  bool operator==(std::error_code other) const noexcept { return code() == other; }
  bool operator==(std::errc other) const noexcept { return code() == other; }

 private:
  struct details;
  explicit error(details made);

  std::shared_ptr<const details> details_;
};

/// A value, or the error that prevented it.
template <class T>
using result = std::expected<T, error>;

}  // namespace sluice
