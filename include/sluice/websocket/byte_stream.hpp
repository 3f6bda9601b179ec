#pragma once

#include <sluice/channel/handler.hpp>
#include <sluice/websocket/message.hpp>

namespace sluice::websocket {

/// Carries a stream of bytes in binary messages, so that the handlers of a protocol such as MQTT work over a
/// WebSocket as they do over TCP. Add it behind the `codec`.
///
/// Where messages end means nothing in either direction. A turn's writes go together, in messages of at most
/// 32 KiB. With `options::read_fragments`, the peer's may have any size. A text message is `errc::malformed`,
/// and closes the connection with `close_code::unsupported_data`.
class byte_stream final : public reader<message, fragment>,
                          public writer<chain&&>,
                          public virtual per_channel {
 public:
  void on_read(context& ctx, message whole) override;
  void on_read(context& ctx, fragment piece) override;
  void on_write(context& ctx, chain&& data) override;
  void on_flush(context& ctx) override;

 private:
  buffer gathered_;
};

}  // namespace sluice::websocket
