#pragma once

#include <cstddef>
#include <memory>

#include <sluice/codec/decoder.hpp>
#include <sluice/http/messages.hpp>

namespace sluice::http {

namespace detail {
class client_connection;
}

/// The limits of a `client_codec`.
struct client_codec_options {
  /// For a response's head, and for its trailers.
  std::size_t max_head = 32 * 1024;
};

/// A client's side of HTTP/1.1. Requests may be pipelined, and need a `Host`. It has no timeouts.
///
/// A response that is malformed, cut short, missing at the server's FIN or not asked for is an error, and the
/// last thing that it reads. After the connection's last response, the input ends as with a FIN. After one
/// that switches protocols it reads nothing more, and waits to be replaced.
///
/// A body that lasts until the connection's end gets no `body_end` if TLS has ended without close_notify.
class client_codec final : public decoder_driver,
                           public writer<request&&, request_head&&, chain&&, source, body_end> {
 public:
  explicit client_codec(const client_codec_options& options = {});
  client_codec(client_codec&& other) noexcept;
  ~client_codec() override;

  /// Whether every request is written and answered, and the connection may carry another. It is up to date by
  /// the time that the last part of a response is passed on.
  bool is_reusable() const noexcept;

  /// Whether any byte has come for the oldest request that is not answered, also of an interim response.
  bool has_response_begun() const noexcept;

  void on_error(context& ctx, const error& failure) override;
  void on_write(context& ctx, request&& whole) override;
  void on_write(context& ctx, request_head&& head) override;
  void on_write(context& ctx, chain&& piece) override;
  void on_write(context& ctx, source piece) override;
  void on_write(context& ctx, body_end end) override;

 private:
  void decode_all(context& ctx, bytes& input) override;
  void decode_end(context& ctx, bytes& leftover, bool is_new) override;
  void forget_input() noexcept override;

  std::unique_ptr<detail::client_connection> connection_;
};

}  // namespace sluice::http
