#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include <sluice/channel/handler.hpp>
#include <sluice/websocket/control.hpp>
#include <sluice/websocket/message.hpp>
#include <sluice/websocket/options.hpp>
#include <sluice/websocket/prepared.hpp>
#include <sluice/websocket/terms.hpp>

namespace sluice::websocket {

namespace detail {
class connection;
}

/// Speaks WebSocket on one channel, from the end of the opening handshake.
///
/// Later handlers read `message`s or `fragment`s, and may observe `close` and `pong`. They write any of the
/// types below. Text and plain bytes go as one message for each write, and a file or a source as one binary
/// message. Pings and the closing handshake need no code.
///
/// `accept` and `connect` add one. By hand, add a `server_codec` or a `client_codec`.
class codec : public reader<bytes>,
              public writer<message&&, chain&&, fragment&&, prepared&&, source&&, ping&&, close&&>,
              public virtual per_channel {
 public:
  codec(codec&& other) noexcept;
  ~codec() override;

  std::size_t partial_input() const noexcept final;
  void on_active(context& ctx) final;
  void on_read(context& ctx, bytes input) final;
  void on_input_closed(context& ctx) final;
  void on_writability_changed(context& ctx) final;
  void on_shutdown(context& ctx) final;

  void on_write(context& ctx, message&& whole) final;
  void on_write(context& ctx, chain&& plain) final;
  void on_write(context& ctx, fragment&& piece) final;
  void on_write(context& ctx, prepared&& shared) final;
  void on_write(context& ctx, source&& content) final;
  void on_write(context& ctx, ping&& question) final;
  void on_write(context& ctx, close&& farewell) final;
  char* frame_in_place(std::string_view plain, char* out) const noexcept;
  void on_flush(context& ctx) final;
  void on_output_closing(context& ctx) final;

 protected:
  explicit codec(std::unique_ptr<detail::connection> made) noexcept;

 private:
  std::unique_ptr<detail::connection> connection_;
};

/// The `codec` of the side that has answered the upgrade.
class server_codec final : public codec {
 public:
  /// `deflate` is what the handshake agreed, if anything. Throws if an option is invalid.
  explicit server_codec(const options& settings = {}, const std::optional<deflate_parameters>& deflate = {});
};

/// The `codec` of the side that has asked for the upgrade, and so masks its frames.
class client_codec final : public codec {
 public:
  /// As for a `server_codec`.
  explicit client_codec(const options& settings = {}, const std::optional<deflate_parameters>& deflate = {});
};

}  // namespace sluice::websocket
