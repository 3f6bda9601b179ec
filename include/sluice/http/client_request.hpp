#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include <sluice/http/messages.hpp>

namespace sluice::http {

/// What a client sends behind a request's head. Text, bytes and files can be sent again, for a retry or a
/// redirect. A source cannot, once it has been read.
struct request_body {
  request_body() noexcept = default;

  // NOLINTBEGIN(google-explicit-constructor): callers give any of these as it is.
  request_body(bytes whole) noexcept : content(std::move(whole)) {}
  request_body(std::string text) : content(bytes::wrap(std::move(text))) {}
  request_body(std::string_view text) : content(bytes::copy_of(text)) {}
  request_body(const char* text) : content(bytes::copy_of(text)) {}
  request_body(file whole) noexcept : content(std::move(whole)) {}
  request_body(source pieces) noexcept : content(std::move(pieces)) {}
  // NOLINTEND(google-explicit-constructor)

  std::variant<bytes, file, source> content;
};

/// What a `client` is asked to send. Mistakes in it are reported by the future.
struct client_request {
  client_request(std::string_view verb, std::string_view location, http::headers fields = {},
                 request_body content = {})
      : method(verb), url(location), headers(std::move(fields)), body(std::move(content)) {}

  std::string method;

  /// A user and a password in it are sent as basic `Authorization`, unless the headers have that field.
  std::string url;

  /// The client adds `Host` if it is missing, and sees to the framing. With `Expect: 100-continue`, the body
  /// waits for the server's word.
  http::headers headers;
  request_body body;

  /// If not empty, it is sent just as it is in place of the URL's path and query, as a proxy wants.
  std::string target;

  /// Whatever the client's options say, no redirect is followed, the response's body is not changed, and no
  /// field is added but those that the URL gives.
  bool verbatim = false;

  /// Is called on the request's loop whenever it has got a connection and is about to be sent. So one that
  /// fails before any call has never left. If it throws, the request fails.
  std::function<void()> on_attempt;

  /// Is given each response from 100 to 199, on the request's loop. If it throws, the request fails.
  std::function<void(const response_head&)> on_interim;
};

}  // namespace sluice::http
