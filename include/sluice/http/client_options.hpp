#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>

#include <sluice/bootstrap/pool_options.hpp>
#include <sluice/http/client_codec.hpp>
#include <sluice/tls/context.hpp>

namespace sluice::http {

/// What a `client` does with each request.
///
/// `head_timeout` and `stall_timeout` run only while the server is awaited: not while a response is left
/// unread, and not while a `request_writer` has nothing to send.
struct client_options {
  /// From the request's last byte to the end of the final head.
  duration head_timeout = std::chrono::seconds(60);

  /// For a body that makes no progress, in either direction.
  duration stall_timeout = std::chrono::seconds(60);

  /// For everything from the call until the response's last byte has come, whoever is slow.
  duration total_timeout = duration::max();

  /// After this long without a word, the body of a request with `Expect: 100-continue` goes anyway.
  duration continue_timeout = std::chrono::seconds(1);

  /// For a response that is taken whole, after decompression.
  std::size_t max_body = default_frame_limit;

  /// One more is `std::errc::too_many_links`. With 0, a redirect is a response like any other.
  unsigned max_redirects = 10;

  /// Lets a redirect lead from `https` to `http`, which is otherwise `std::errc::operation_not_permitted`.
  bool allow_insecure_redirects = false;

  /// How often a request is sent again after its connection has failed, where that is safe.
  unsigned max_retries = 3;

  /// Asks for gzip, deflate, br and zstd, and undoes them.
  bool decompress = true;

  /// For requests that have none. If it is empty, none is added.
  std::string user_agent = "sluice";
};

/// How a `client` makes and keeps its connections.
struct connection_options {
  /// The bounds are for each origin. The bootstrap's `connect_timeout` comes on top of `acquire_timeout`.
  pool_options pool = {};
  client_codec_options codec = {};

  /// By default one that trusts the system's authorities is made for the first `https` URL, on a thread of
  /// its own.
  std::optional<sluice::tls::client_context> tls = {};
};

}  // namespace sluice::http
