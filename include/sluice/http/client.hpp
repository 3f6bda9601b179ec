#pragma once

#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include <sluice/bootstrap/client_bootstrap.hpp>
#include <sluice/http/client_options.hpp>
#include <sluice/http/client_request.hpp>
#include <sluice/http/client_streams.hpp>
#include <sluice/loop/awaitables.hpp>

namespace sluice::http {

class channel_supplier;

namespace detail {
struct client_setting;
class client_upload;
}  // namespace detail

/// A client for `http` and `https` URLs. Any thread may use it while its loops exist, and copies share it.
/// Requests in progress outlive it.
///
/// A response is a value whatever its status. Every other failure is the future's error, and cancelling a
/// future ends its request.
///
///     const http::client web(loops);
///     const http::response page = co_await web.get("https://example.com/");
class client {
 public:
  /// Throws if an option is invalid. It connects to nothing.
  explicit client(loop_group& loops, client_options options = {}, const connection_options& connections = {})
      : client(client_bootstrap(loops), std::move(options), connections) {}

  /// The same, with the bootstrap's `connect_timeout`, local address, resolver, proxies and options. Its
  /// handlers come before TLS and the codec.
  explicit client(const client_bootstrap& bootstrap, client_options options = {},
                  const connection_options& connections = {});

  /// For a module that speaks another version; see `versions.hpp`.
  explicit client(std::shared_ptr<channel_supplier> channels, client_options options = {});

  /// A client with other options that shares this one's connections.
  [[nodiscard]] client with_options(client_options options) const;

  /// Completes with the whole response.
  [[nodiscard]] future<response> send(client_request request) const;

  /// As `send`, for a GET.
  [[nodiscard]] future<response> get(std::string_view url, headers fields = {}) const {
    return send({"GET", url, std::move(fields)});
  }

  /// As `send`, for a POST.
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
