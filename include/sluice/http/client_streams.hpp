#pragma once

// The two bodies of a client's exchange, as streams.
//
// Each can move to any thread, and is for one at a time. Their futures can be awaited by a coroutine, or
// waited for by a thread that is no event loop.

#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include <sluice/codec/decoder.hpp>
#include <sluice/http/messages.hpp>
#include <sluice/http/url.hpp>

namespace sluice::http {

namespace detail {
class client_transfer;
}

/// A final response whose body is still to be read. Dropping it before that has come closes the connection.
class response_stream {
 public:
  /// If the body is decompressed, it has no `Content-Encoding` and no `Content-Length`.
  const response_head& head() const noexcept { return head_; }

  /// Where it came from, after any redirects.
  const http::url& url() const noexcept { return url_; }

  /// The next piece of the body, or nothing at its end. The server is read only as fast as this is called. A
  /// body that is cut short is an error, which follows what came of it.
  ///
  /// Called on another thread than the request's loop, it joins the pieces that wait.
  [[nodiscard]] future<std::optional<bytes>> read();

  /// Empty until `read` has given the end.
  headers trailers() const;

  /// The response with the rest of its body. One that is over the limit is `errc::too_long`.
  [[nodiscard]] future<response> read_all(std::size_t limit = default_frame_limit) &&;

 private:
  friend class detail::client_transfer;

  response_stream(std::shared_ptr<detail::client_transfer> transfer, promise<void> interest,
                  response_head head, http::url origin) noexcept
      : transfer_(std::move(transfer)),
        interest_(std::move(interest)),
        head_(std::move(head)),
        url_(std::move(origin)) {}

  detail::client_transfer& transfer() const noexcept;

  std::shared_ptr<detail::client_transfer> transfer_;
  promise<void> interest_;  // The transfer learns of a drop by its breaking.
  response_head head_;
  http::url url_;
};

/// Takes a request's body in pieces. Dropping it before `finish` fails the request and closes the
/// connection, so that the server cannot take the body for a whole one.
class request_writer {
 public:
  /// Wait for the future, which completes when the server can take more. It fails once the request has
  /// failed, or with `errc::closed` if the server has answered and wants no more.
  [[nodiscard]] future<void> write(chain piece);
  [[nodiscard]] future<void> write(std::string_view piece) { return write(chain::copy_of(piece)); }

  /// Ends the body. The future completes when all of it has been sent, or fails as that of a `write` does.
  /// The body goes whether or not it is awaited. Further calls have no effect.
  future<void> finish(headers trailers = {});

  /// Fails the request with that error. Further calls have no effect.
  void fail(const error& cause);

 private:
  friend class client;
  friend class detail::client_transfer;

  request_writer(std::shared_ptr<detail::client_transfer> transfer, promise<void> ended) noexcept
      : transfer_(std::move(transfer)), ended_(std::move(ended)) {}

  std::shared_ptr<detail::client_transfer> transfer_;
  promise<void> ended_;
};

/// A request whose body is written while its response is read.
struct client_exchange {
  request_writer body;
  future<response_stream> response;
};

}  // namespace sluice::http
