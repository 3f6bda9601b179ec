#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <sluice/http/client_channels.hpp>
#include <sluice/http/client_request.hpp>
#include <sluice/http/client_streams.hpp>
#include <sluice/loop/awaitables.hpp>

namespace sluice::http {

namespace detail {
struct client_setting;
class client_upload;
}  // namespace detail

struct client_options {
  // These two run only while the server is awaited: not while a response is left unread, and not while a
  // `request_writer` has nothing to send.

  /// From the request's last byte to the end of the final head.
  duration head_timeout = std::chrono::seconds(60);

  /// For a body that makes no progress, in either direction.
  duration stall_timeout = std::chrono::seconds(60);

  /// If not 0, for everything from the call until the response's last byte has come, whoever is slow.
  duration total_timeout = {};

  /// After this long without a word, the body of a request with `Expect: 100-continue` goes anyway.
  duration continue_timeout = std::chrono::seconds(1);

  /// For a response that is taken whole, after decompression.
  std::size_t max_body = default_frame_limit;

  /// One more is `std::errc::too_many_links`. With 0, a redirect is a response like any other.
  unsigned max_redirects = 10;

  /// Lets a redirect lead from `https` to `http`, which is otherwise `std::errc::operation_not_permitted`.
  bool allow_insecure_redirects = false;

  /// How often a request is sent again where `request_fate` says that this is safe.
  unsigned max_retries = 3;

  /// Asks for gzip, deflate, br and zstd, and undoes them.
  bool decompress = true;

  /// For requests that have none. If it is empty, none is added.
  std::string user_agent = "sluice";

  /// For a proxy: no redirect is followed, no body is changed, and no field is added but a missing `Host`.
  static client_options pass_through() { return {.max_redirects = 0, .decompress = false, .user_agent = {}}; }
};

/// A client for `http` and `https` URLs. Any thread may use it while its loops exist, and copies share it.
/// Requests in progress outlive it.
///
/// A response is a value whatever its status. Every other failure is the future's error, and cancelling a
/// future ends its request.
class client {
 public:
  /// These throw if an option is invalid. They connect to nothing.
  explicit client(loop_group& loops, client_options options = {}, const connection_options& connections = {})
      : client(client_bootstrap(loops), std::move(options), connections) {}
  explicit client(const client_bootstrap& bootstrap, client_options options = {},
                  const connection_options& connections = {})
      : client(pooled_connections(bootstrap, connections), std::move(options)) {}
  explicit client(std::shared_ptr<channel_supplier> channels, client_options options = {});

  /// For a client with other options that shares this one's connections.
  const std::shared_ptr<channel_supplier>& channels() const noexcept;

  // These three give the response whole.

  [[nodiscard]] future<response> send(client_request request) const;
  [[nodiscard]] future<response> get(std::string_view url, headers fields = {}) const {
    return send({"GET", url, std::move(fields)});
  }
  [[nodiscard]] future<response> post(std::string_view url, std::string_view content_type,
                                      request_body body) const;

  /// Completes with the final head, and leaves the body to be read.
  [[nodiscard]] future<response_stream> open(client_request request) const;

  /// As `open`, for a request whose body is still to be written. That is chunked, unless the headers have a
  /// `Content-Length`.
  [[nodiscard]] client_exchange start(client_request request) const;

 private:
  using setting_pointer = std::shared_ptr<const detail::client_setting>;

  std::shared_ptr<detail::client_transfer> prepare(client_request& request, detail::client_upload body) const;

  std::shared_ptr<const std::vector<setting_pointer>> settings_;  // Equal ones, for each of the loops.
};

}  // namespace sluice::http
