#pragma once

// What the codecs of every version of HTTP read and write.
//
// A message is read as its head. If that `has_body`, then the body follows as any number of `bytes`, and a
// `body_end` says that it was whole. A message is written the same way, where the body can be any bytes,
// files and sources; or all at once, as a `request` or a `response`.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <sluice/channel/pipeline.hpp>
#include <sluice/channel/source.hpp>
#include <sluice/http/headers.hpp>

namespace sluice::http {

/// The version of HTTP that a message came in. A codec writes its own, whatever the message says.
enum class version : std::uint8_t { http_1_0, http_1_1, http_2 };

/// A request up to its body: the method, the target and the fields. Copies share its memory.
class [[gnu::visibility("default")]] request_head {
 public:
  /// Throws `std::errc::invalid_argument` unless the method is a token, and the target has no space or
  /// control character.
  request_head(std::string_view method, std::string_view target, http::headers fields = {});

  request_head(const request_head& other) noexcept;
  request_head(request_head&&) noexcept = default;
  request_head& operator=(const request_head& other) noexcept { return *this = request_head(other); }
  request_head& operator=(request_head&&) noexcept = default;
  ~request_head() = default;

  std::string_view method() const noexcept { return line_.view().substr(0, method_size_); }

  /// As it was sent, such as "/search?q=a%20b". The next two are its parts, and still escaped too.
  std::string_view target() const noexcept {
    return line_.empty() ? "" : line_.view().substr(method_size_ + 1);
  }

  /// Empty for CONNECT and for "*".
  std::string_view path() const noexcept;
  std::string_view query() const noexcept;

  /// The target without the scheme and the host that a client may have put in it.
  std::string origin_form() const;

  /// Throws as the constructor does.
  void set_target(std::string_view target);

  /// Whether the client waits for a `go_ahead` before it sends the body.
  bool expects_continue() const noexcept;

  /// Whether a 101 that switches to that protocol may answer it.
  bool asks_for_upgrade(std::string_view protocol) const noexcept;

  /// As `headers::shrink_to_fit`.
  void shrink_to_fit();
  std::size_t size_hint() const noexcept { return line_.size() + headers.text().size(); }

  /// `Host` is among them in every version.
  http::headers headers;

  /// Counts the requests that a server has read on this channel.
  std::uint32_t number = 0;
  http::version version = version::http_1_1;

  /// Whether `bytes` and a `body_end` follow.
  bool has_body = false;

 private:
  friend struct detail::message_access;

  request_head(bytes line, std::size_t method_size, http::headers&& fields) noexcept
      : headers(std::move(fields)),
        method_size_(static_cast<std::uint16_t>(method_size)),
        line_(std::move(line)) {}

  std::uint16_t method_size_ = 0;
  bytes line_;  // The method, a space and the target.
};

/// A response up to its body: the status and the fields.
struct [[gnu::visibility("default")]] response_head {
  /// Whether another head follows it, as for every status from 100 to 199 but 101.
  bool is_interim() const noexcept { return status < 200 && status != 101; }

  /// As `headers::shrink_to_fit`.
  void shrink_to_fit() { headers.shrink_to_fit(); }
  std::size_t size_hint() const noexcept { return headers.text().size(); }

  int status = 200;
  http::headers headers = {};

  /// Whether a body and a `body_end` follow. Without a `Content-Length` among the headers, that can have any
  /// length.
  bool has_body = false;
  http::version version = version::http_1_1;
};

/// Follows the last piece of a body, and says that it was whole.
struct [[gnu::visibility("default")]] body_end {
  std::size_t size_hint() const noexcept { return trailers.text().size(); }

  /// HTTP/1.1 has no place for them behind a body with a `Content-Length`, and HTTP/1.0 has none at all.
  headers trailers = {};
};

/// A whole request. Its `has_body` is ignored.
class [[gnu::visibility("default")]] request : public request_head {
 public:
  request(std::string_view method, std::string_view target, http::headers fields = {}, bytes content = {})
      : request_head(method, target, std::move(fields)), body(std::move(content)) {}
  explicit request(request_head&& head) noexcept : request_head(std::move(head)) {}

  /// The same request, in the same memory.
  request share() const;

  /// What stands in the path for the `:name` or `*name` of its route, decoded. Throws if the route has none.
  std::string parameter(std::string_view name) const;

  std::size_t size_hint() const noexcept {
    return request_head::size_hint() + body.size() + trailers.text().size();
  }

  bytes body;
  http::headers trailers;

 private:
  friend struct detail::message_access;

  bytes pattern_;
};

/// A whole response. Its `has_body` is ignored.
class [[gnu::visibility("default")]] response : public response_head {
 public:
  /// With no body.
  explicit response(int status_code = 200) noexcept : response_head{.status = status_code} {}
  explicit response(response_head&& head) noexcept : response_head(std::move(head)) {}

  response(int status_code, std::string_view content_type, bytes content);
  response(int status_code, std::string_view content_type, std::string_view content);

  /// These two are read only as fast as the client takes them. A file goes by sendfile where it can.
  response(int status_code, std::string_view content_type, source content);
  response(int status_code, std::string_view content_type, file content)
      : response(status_code, content_type, source(std::move(content))) {}

  /// Plain text. This, `html` and `json` take UTF-8.
  static response text(std::string_view content, int status_code = 200) {
    return {status_code, "text/plain; charset=utf-8", content};
  }
  static response html(std::string_view content, int status_code = 200) {
    return {status_code, "text/html; charset=utf-8", content};
  }
  static response json(std::string_view content, int status_code = 200) {
    return {status_code, "application/json", content};
  }

  /// With that `Location`. The usual status has the client GET it.
  static response redirect(std::string_view location, int status_code = 303) {
    return response(status_code).with("Location", location);
  }

  /// What a server answers for a failure: the status and the text of a `status_error`. Any other gives 500,
  /// and its text is not shown, since it might tell secrets.
  static response for_error(const error& cause);

  /// A 101 for an upgrade, or a 200 for CONNECT. Once it is written, the codec and the handlers behind it
  /// leave the pipeline, and `build` adds those of the new protocol. They get what the client has sent
  /// meanwhile.
  static response switching(int status_code, pipeline_builder build);

  /// Adds a field.
  response&& with(std::string_view name, std::string_view value) && {
    headers.add(name, value);
    return std::move(*this);
  }

  std::size_t size_hint() const noexcept {
    return response_head::size_hint() + body.size() + trailers.text().size();
  }

  bytes body;
  http::headers trailers;

  /// What follows `body`, if anything.
  std::unique_ptr<source> streamed;

  /// What `switching` was given.
  std::unique_ptr<pipeline_builder> next_protocol;
};

// The rest is between a server's codec and its handlers. Each names a request by its `number`.

/// Write it to have "100 Continue" sent, once the earlier requests are answered, if the client waits for
/// that.
struct [[gnu::visibility("default")]] go_ahead {
  std::uint32_t request;
};

/// Write it to answer a request with a `status_error` after the earlier ones, read no more, and close.
struct [[gnu::visibility("default")]] refusal {
  std::uint32_t request;
  error cause;
};

/// An event: the request's body is malformed, cut short or stalled, and gets no `body_end`. The codec answers
/// it.
struct [[gnu::visibility("default")]] request_failed {
  std::uint32_t request;
  error cause;
};

}  // namespace sluice::http
