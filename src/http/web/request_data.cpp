#include <sluice/http/request_data.hpp>

#include <sluice/http/status.hpp>
#include <sluice/loop/awaitables.hpp>

#include "http/codings/codings.hpp"

namespace sluice::http {
namespace {

template <class Parse>
auto blaming_the_client(Parse parse) {
  try {
    return parse();
  } catch (const error& cause) {
    throw status_error(400, cause.message());
  }
}

form form_from_client(std::string_view text, const form_options& options) {
  result<form> parsed = form::parse(text, options);
  if (!parsed) throw status_error(400, parsed.error().message());
  return std::move(*parsed);
}

std::string_view type_of_plain_body(const request_head& asked) {
  if (!detail::codings_of(asked.headers).empty()) throw status_error(415, "the body must not be compressed");
  return asked.headers.find("Content-Type").value_or("");
}

multipart_parser parser_for_body(const request_head& asked, const multipart_options& options) {
  const std::string_view type = type_of_plain_body(asked);
  if (!starts_with_ignoring_case(type, "multipart/")) throw status_error(415, "the body must be multipart");
  return blaming_the_client([&] { return multipart_parser(type, options); });
}

}  // namespace

form query_of(const request_head& asked, const form_options& options) {
  return form_from_client(asked.query(), options);
}

form form_of(const request& asked, const form_options& options) {
  if (!equal_ignoring_case(detail::without_parameters(type_of_plain_body(asked)), form_media_type))
    throw status_error(415, "the body must be " + std::string(form_media_type));
  return form_from_client(asked.body.view(), options);
}

std::optional<std::string_view> cookie_of(const request_head& asked, std::string_view name) noexcept {
  // HTTP/2 may give each cookie a field of its own.
  for (const field each : asked.headers) {
    if (!equal_ignoring_case(each.name, "Cookie")) continue;
    if (const std::optional<std::string_view> value = find_cookie(each.value, name)) return value;
  }
  return std::nullopt;
}

void set_cookie(response_head& answer, const cookie& wanted) {
  answer.headers.add("Set-Cookie", format_set_cookie(wanted));
}

multipart_reader::multipart_reader(exchange& client, const multipart_options& options)
    : client_(&client), parser_(parser_for_body(client.request(), options)) {}

task<std::optional<multipart_event>> multipart_reader::next() {
  for (;;) {
    if (auto event = blaming_the_client([this] { return parser_.next(unparsed_); })) co_return event;
    std::optional<bytes> piece = co_await client_->read();
    if (!piece) break;
    unparsed_ = std::move(*piece);
  }
  blaming_the_client([this] { parser_.finish(); });
  co_return std::nullopt;
}

}  // namespace sluice::http
