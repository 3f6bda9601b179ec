#pragma once

// A connection that speaks HTTP/2, and the channels of its streams.
//
// A stream's channel carries one request and its response, as the messages of `sluice::http`, with no codec
// of its own. It lives on its connection's loop, and `parent()` gives that connection.
//
// | On the stream's channel                  | In the protocol                                    |
// |------------------------------------------|----------------------------------------------------|
// | Reading is paused                        | The peer gets no more window for this stream       |
// | It turns unwritable                      | The peer's window is closed, or the socket is full |
// | `on_input_closed`, and then it closes    | Both messages are complete                         |
// | An error that `reset_code_of` knows      | RST_STREAM has come, or GOAWAY                     |
// | `abort`; `fail`; `close` before the end  | RST_STREAM is sent                                 |
//
// After a 2xx for CONNECT, it carries bytes both ways, and END_STREAM is its FIN.

#include <memory>
#include <string>

#include <sluice/http/client_codec.hpp>
#include <sluice/http/router.hpp>
#include <sluice/http/server_codec.hpp>
#include <sluice/http2/options.hpp>
#include <sluice/http2/resets.hpp>

namespace sluice::http2 {

namespace detail {
class connection;
}

/// An event on the connection: the peer has sent GOAWAY. Streams that it has accepted go on.
struct [[gnu::visibility("default")]] going_away {
  reset_code code;
  std::string reason;
};

/// What `server_codec` and `client_codec` have in common. Either is the last handler of its connection.
/// Nothing is written to it, and it cannot be offloaded.
///
/// A graceful shutdown does as `go_away`. Closing the connection cuts the streams that are open.
class codec : public reader<bytes>, public writer<chain&&, output_mark>, public virtual per_channel {
 public:
  codec(codec&& other) noexcept;
  ~codec() override;

  void on_added(context& ctx) override;
  void on_active(context& ctx) override;
  void on_read(context& ctx, bytes input) override;
  void on_input_closed(context& ctx) override;
  void on_writability_changed(context& ctx) override;
  void on_shutdown(context& ctx) override;
  void on_error(context& ctx, const error& failure) override;
  void on_write(context& ctx, chain&& data) override;
  void on_write(context& ctx, output_mark mark) override;
  void on_flush(context& ctx) override;
  void on_output_closing(context& ctx) override;
  void on_removed(context& ctx) override;

 protected:
  explicit codec(std::unique_ptr<detail::connection> made) noexcept;

 private:
  friend class detail::connection;

  std::unique_ptr<detail::connection> connection_;
};

/// Gives each request a channel, whose pipeline `for_streams` fills. It answers one that is over the limits
/// by itself. Throws if an option is invalid.
class server_codec final : public codec {
 public:
  explicit server_codec(pipeline_builder for_streams, const http::server_options& limits = {},
                        const options& multiplexing = {});

  /// As with a builder that adds `routes.handler()`, but a request with no body that gets a small answer at
  /// once needs no channel.
  explicit server_codec(const http::router& routes, const http::server_options& limits = {},
                        const options& multiplexing = {});
};

/// For `open_stream`. It has no timeouts but that of a ping. Throws if an option is invalid.
class client_codec final : public codec {
 public:
  explicit client_codec(const http::client_codec_options& limits = {}, const options& multiplexing = {});
};

/// A channel for one request. Past the server's limit, the request waits for another stream to end.
///
/// Any thread may call this, `ping` and `go_away`, with a connection that has a codec or with one of its
/// streams.
[[nodiscard]] future<channel> open_stream(const channel& connection, pipeline_builder build);

/// Gives the time that the peer took to answer.
[[nodiscard]] future<duration> ping(const channel& connection);

/// Takes no more streams, lets those that are open finish, and closes.
void go_away(const channel& connection);

}  // namespace sluice::http2
