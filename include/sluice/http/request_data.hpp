#pragma once

// What routes commonly take from a request. A client's bad input throws a `status_error`, so a route that
// lets it pass answers with 400 or 415, and not with 500.

#include <optional>
#include <string_view>

#include <sluice/http/cookie.hpp>
#include <sluice/http/exchange.hpp>
#include <sluice/http/form.hpp>
#include <sluice/http/multipart.hpp>
#include <sluice/loop/task.hpp>

namespace sluice::http {

/// The fields of the query string. Too many give 400.
form query_of(const request_head& asked, const form_options& options = {});

/// The URL-encoded body. Another type, or a body that is still compressed, gives 415.
form form_of(const request& asked, const form_options& options = {});

/// The first cookie of that name, as a view of the request.
std::optional<std::string_view> cookie_of(const request_head& asked, std::string_view name) noexcept;

/// Adds a `Set-Cookie`. Throws as `format_set_cookie` does.
void set_cookie(response_head& answer, const cookie& wanted);

/// Reads an exchange's multipart body in constant memory, and only as fast as it is asked to.
///
///     http::multipart_reader parts(client);
///     while (auto event = co_await parts.next()) use(*event);
class multipart_reader {
 public:
  /// The exchange must stay where it is. Another type, or a body that is still compressed, gives 415.
  explicit multipart_reader(exchange& client, const multipart_options& options = {});

  /// Nothing at the end of a whole body. One that is malformed, cut short or over a limit gives 400.
  task<std::optional<multipart_event>> next();

 private:
  exchange* client_;
  multipart_parser parser_;
  bytes unparsed_;
};

}  // namespace sluice::http
