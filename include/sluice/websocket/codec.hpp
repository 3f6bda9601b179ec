#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include <sluice/channel/handler.hpp>
#include <sluice/websocket/control.hpp>
#include <sluice/websocket/message.hpp>
#include <sluice/websocket/options.hpp>
#include <sluice/websocket/prepared.hpp>

namespace sluice::websocket {

namespace detail {
class session;
}

/// Speaks WebSocket on one channel, from the end of the opening handshake.
///
/// Later handlers read `message`s or `fragment`s, and may observe `close` and `pong`. They write any of the
/// types below. Text and plain bytes go as one message for each write, and a file or a source as one binary
/// message. Pings and the closing handshake need no code.
class codec final : public reader<bytes>,
                    public writer<message&&, chain&&, fragment&&, prepared&&, source&&, ping&&, close&&> {
 public:
  /// `deflate` is what the handshake agreed, if anything. Throws if a number is out of its range.
  explicit codec(side ours, const options& settings = {},
                 const std::optional<deflate_parameters>& deflate = std::nullopt);
  codec(codec&& other) noexcept;
  ~codec() override;

  void on_added(context& ctx) override;
  void on_active(context& ctx) override;
  void on_read(context& ctx, bytes input) override;
  void on_input_closed(context& ctx) override;
  void on_writability_changed(context& ctx) override;
  void on_shutdown(context& ctx) override;

  void on_write(context& ctx, message&& whole) override;
  void on_write(context& ctx, chain&& plain) override;
  void on_write(context& ctx, fragment&& piece) override;
  void on_write(context& ctx, prepared&& shared) override;
  void on_write(context& ctx, source&& content) override;
  void on_write(context& ctx, ping&& question) override;
  void on_write(context& ctx, close&& farewell) override;
  char* frame_in_place(std::string_view plain, char* out) const noexcept;
  void on_flush(context& ctx) override;
  void on_close(context& ctx) override;

 private:
  std::unique_ptr<detail::session> session_;
};

}  // namespace sluice::websocket
