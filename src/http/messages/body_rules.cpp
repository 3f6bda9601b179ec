// What every codec does about a message's body.

#include <sluice/base/log.hpp>
#include <sluice/http/field_syntax.hpp>
#include <sluice/http/status.hpp>
#include <sluice/http/versions.hpp>

#include "http/formats/decimal.hpp"
#include "http/messages/message_access.hpp"

namespace sluice::http {
namespace {

[[gnu::noinline]] std::optional<std::uint64_t> take_framing_fields(headers& fields) {
  std::optional<std::uint64_t> length;
  if (const std::optional<std::string> declared = fields.joined("Content-Length")) {
    length = detail::parse_decimal(*declared);
    if (!length)
      throw error(std::errc::invalid_argument, "write a head", "its Content-Length is not one number");
  }
  if (const std::optional<std::string> codings = fields.joined("Transfer-Encoding")) {
    if (length || !equal_ignoring_case(*codings, "chunked")) {
      throw error(std::errc::invalid_argument, "write a head", "leave Transfer-Encoding to the codec");
    }
  }
  fields.remove("Content-Length").remove("Transfer-Encoding");
  return length;
}

std::optional<std::uint64_t> take_declared_length(headers& fields) {
  constexpr unsigned framing = detail::notable::content_length | detail::notable::transfer_encoding;
  return detail::has_notable(fields, framing) ? take_framing_fields(fields) : std::nullopt;
}

[[gnu::noinline]] std::uint64_t agreed_length(std::uint64_t declared, std::optional<std::uint64_t> known) {
  if (known && declared != *known) {
    throw error(std::errc::invalid_argument, "write a head",
                "its Content-Length is " + std::to_string(declared) + ", but the body has " +
                    std::to_string(*known) + " bytes");
  }
  return declared;
}

[[noreturn, gnu::cold, gnu::noinline]] void refuse_length(std::string_view how) {
  throw error(std::errc::invalid_argument, "write a body",
              "it is " + std::string(how) + " than its Content-Length");
}

[[noreturn, gnu::cold, gnu::noinline]] void refuse_status(int status) {
  throw error(std::errc::invalid_argument, "write a response", std::to_string(status) + " is not a status");
}

}  // namespace

error response_error(const error& cause, std::string_view doing) {
  const std::optional<int> status = status_of(cause);
  return {status == 413 || status == 431 ? errc::too_long : errc::malformed, doing, cause.message()};
}

std::optional<std::uint64_t> known_length(const response& whole) noexcept {
  return whole.trailers.empty() ? detail::body_size(whole) : std::nullopt;
}

body_plan plan_body(request_head& head, std::optional<std::uint64_t> known) {
  if (!detail::has_notable(head.headers, detail::notable::host))
    throw error(std::errc::invalid_argument, "write a request", "it has no Host");
  const std::optional<std::uint64_t> declared = take_declared_length(head.headers);
  const std::optional<std::uint64_t> length = declared ? agreed_length(*declared, known) : known;
  const bool usually_has_body = head.method() == "POST" || head.method() == "PUT" || head.method() == "PATCH";
  if (length == 0U && !usually_has_body) return {.length = {}, .is_sent = false};
  return {.length = length};
}

/// Sections 8.6 and 9.3.
body_plan plan_body(response_head& head, std::optional<std::uint64_t> known, std::string_view method) {
  if (head.status < 100 || head.status > 999) refuse_status(head.status);
  const std::optional<std::uint64_t> declared = take_declared_length(head.headers);
  if (head.status < 200 || head.status == 204 || (head.status < 300 && method == "CONNECT"))
    return {.length = {}, .is_sent = false};
  if (head.status == 304 || method == "HEAD") {
    // The length is that of what a GET would have got. A handler that leaves the body out has not told it.
    return {.length = declared || head.status == 304 || known == 0U ? declared : known, .is_sent = false};
  }
  return {.length = declared ? agreed_length(*declared, known) : known};
}

void length_check::admit(std::uint64_t size) {
  if (!remaining_) return;
  if (size > *remaining_) refuse_length("longer");
  *remaining_ -= size;
}

void length_check::end() const {
  if (remaining_.value_or(0) != 0) refuse_length("shorter");
}

/// Inside the write of the answer the new handlers would never see the channel turn unwritable, since all
/// that they wrote would count as a part of that write.
[[gnu::noinline]] void start_next_protocol(const channel& switched, pipeline_builder build) {
  switched.loop().post(
      [switched, build = std::move(build), pause = switched.pause_reading(), work = switched.begin_work()] {
        try {
          if (switched.is_open() && build) build(switched.pipeline());
        } catch (...) {
          // Not an error event, which a handler of the half-built pipeline could swallow.
          const error failure = error::from_current_exception("build the next protocol's pipeline");
          log(log_level::error, switched.to_string() + ": " + failure.message());
          switched.fail(failure);
        }
      });
}

}  // namespace sluice::http
