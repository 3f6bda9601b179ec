#pragma once

#include <cstddef>
#include <memory>

#include <sluice/codec/decoder.hpp>
#include <sluice/http/messages.hpp>

namespace sluice::http {

namespace detail {
class server_connection;
}

/// The limits of a server's connections.
///
/// The timeouts run only while the client is awaited: not during a pause, and not while an answer is worked
/// on.
struct server_options {
  /// A longer one gets 414.
  std::size_t max_request_line = 8 * 1024;

  /// With its request line. A longer one gets 431, and so do longer trailers.
  std::size_t max_head = 32 * 1024;

  /// Reading pauses while this many requests are unanswered.
  std::size_t max_pipelined = 128;

  /// From a head's first byte to its last.
  duration head_timeout = std::chrono::seconds(30);
  duration idle_timeout = std::chrono::seconds(75);

  /// For a body that makes no progress, in either direction.
  duration stall_timeout = std::chrono::seconds(60);
};

/// A server's side of HTTP/1.1 and 1.0. Write one response for each request, in their order.
///
/// It sees to `Date`, the framing, keep-alive, and what HEAD and some statuses leave out. It answers a
/// malformed request by itself. The client's FIN and a shutdown wait for the responses.
///
/// After a request for an upgrade or CONNECT it reads nothing until that is answered. If the answer switches
/// protocols and is no `response::switching`, it reads nothing more, and must be replaced within the idle
/// timeout. Any other answer to CONNECT ends the connection.
class server_codec final
    : public decoder_driver,
      public writer<response&&, response_head&&, chain&&, source, body_end, go_ahead, refusal> {
 public:
  explicit server_codec(const server_options& options = {});
  server_codec(server_codec&& other) noexcept;
  ~server_codec() override;

  void on_active(context& ctx) override;
  void on_shutdown(context& ctx) override;
  void on_output_closing(context& ctx) override;

  void on_write(context& ctx, response&& whole) override;
  void on_write(context& ctx, response_head&& head) override;
  void on_write(context& ctx, chain&& piece) override;
  void on_write(context& ctx, source piece) override;
  void on_write(context& ctx, body_end end) override;
  void on_write(context& ctx, go_ahead which) override;
  void on_write(context& ctx, refusal which) override;

 private:
  void decode_all(context& ctx, bytes& input) override;
  void decode_end(context& ctx, bytes& leftover, bool is_new) override;
  void forget_input() noexcept override;

  std::unique_ptr<detail::server_connection> connection_;
};

}  // namespace sluice::http
