#include <sluice/http/messages.hpp>

#include <sluice/http/field_syntax.hpp>
#include <sluice/http/status.hpp>

#include "http/formats/scan.hpp"
#include "http/messages/message_access.hpp"

namespace sluice::http {
namespace {

[[noreturn, gnu::cold, gnu::noinline]] void refuse_request(std::string_view cause) {
  throw error(std::errc::invalid_argument, "make a request", cause);
}

template <class... Pieces>
[[gnu::always_inline]] inline bytes concatenated(Pieces... pieces) {
  buffer whole((pieces.size() + ...));
  detail::write_all(whole, pieces...);
  return whole;
}

using namespace std::string_view_literals;

[[gnu::always_inline]] inline bytes checked_line(std::string_view method, std::string_view target) {
  if (!is_token(method) || method.size() > UINT16_MAX) refuse_request("its method is not a token");
  if (target.empty() || detail::has_any(target, detail::is_space_or_control))
    refuse_request("its target is empty, or has a space or a control character");
  return concatenated(method, " "sv, target);
}

[[gnu::noinline]] headers with_unusual_content_type(std::string_view value) {
  return value.empty() ? headers() : headers{{"Content-Type", value}};
}

/// As `headers{{"Content-Type", value}}`, which nearly every response has, without looking at the name.
[[gnu::always_inline]] inline headers with_content_type(std::string_view value) {
  if (value.empty() || detail::has_any(value, detail::is_control)) [[unlikely]] {
    return with_unusual_content_type(value);
  }
  return detail::message_access::make_headers(concatenated("Content-Type: "sv, value, "\r\n"sv), 0);
}

}  // namespace

[[gnu::flatten]] request_head::request_head(std::string_view method, std::string_view target,
                                            http::headers fields)
    : request_head(checked_line(method, target), method.size(), std::move(fields)) {}

request_head::request_head(const request_head& other) noexcept
    : headers(other.headers),
      number(other.number),
      version(other.version),
      has_body(other.has_body),
      method_size_(other.method_size_),
      line_(other.line_.share()) {}

std::string_view request_head::path() const noexcept {
  std::string_view all = target();
  if (detail::has_any(all, detail::is_byte<'?'>)) all = all.substr(0, all.find('?'));
  if (all.starts_with('/')) [[likely]] {
    return all;
  }
  const std::size_t scheme_end = all.find("://");
  if (scheme_end == std::string_view::npos) return {};
  const std::size_t start = all.find('/', scheme_end + 3);
  return start != std::string_view::npos ? all.substr(start) : "/";
}

std::string_view request_head::query() const noexcept {
  const std::size_t mark = target().find('?');
  return mark != std::string_view::npos ? target().substr(mark + 1) : "";
}

std::string request_head::origin_form() const {
  if (target().starts_with('/') || path().empty()) return std::string(target());
  return std::string(path()).append(target().contains('?') ? "?" : "").append(query());
}

void request_head::set_target(std::string_view target) { line_ = checked_line(method(), target); }

bool request_head::expects_continue() const noexcept {
  return has_body && version != version::http_1_0 && detail::has_notable(headers, detail::notable::expect) &&
         headers.has_item("Expect", "100-continue");
}

bool request_head::asks_for_upgrade(std::string_view protocol) const noexcept {
  return version == version::http_1_1 && headers.has_item("Upgrade", protocol) &&
         headers.has_item("Connection", "upgrade");
}

void request_head::shrink_to_fit() {
  line_.shrink_to_fit();
  headers.shrink_to_fit();
}

request request::share() const {
  request shared{request_head(*this)};
  shared.body = body.share();
  shared.trailers = trailers;
  shared.pattern_ = pattern_.share();
  return shared;
}

[[gnu::flatten]] response::response(int status_code, std::string_view content_type, std::string_view content)
    : response_head{.status = status_code, .headers = with_content_type(content_type)},
      body(content.empty() ? bytes() : concatenated(content)) {}

response::response(int status_code, std::string_view content_type, bytes content)
    : response_head{.status = status_code, .headers = with_content_type(content_type)},
      body(std::move(content)) {}

response::response(int status_code, std::string_view content_type, source content)
    : response(status_code, content_type, bytes()) {
  streamed = std::make_unique<source>(std::move(content));
}

response response::for_error(const error& cause) {
  const std::optional<int> status = status_of(cause);
  const std::string shown = status ? cause.message() : std::string(reason_of(500));
  return text(shown + '\n', status.value_or(500)).with("X-Content-Type-Options", "nosniff");
}

response response::switching(int status_code, pipeline_builder build) {
  response made(status_code);
  made.next_protocol = std::make_unique<pipeline_builder>(std::move(build));
  return made;
}

}  // namespace sluice::http
