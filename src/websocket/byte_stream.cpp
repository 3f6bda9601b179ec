#include <sluice/websocket/byte_stream.hpp>

#include <algorithm>

#include <sluice/websocket/control.hpp>

namespace sluice::websocket {
namespace {

/// Below the high water mark, so that what is gathered need not count towards it.
constexpr std::size_t largest_stream_message = std::size_t{32} << 10;

template <class Received>
void pass_as_stream(context& ctx, Received received) {
  if (!received.is_text()) return received.size() == 0 ? void() : ctx.pass(std::move(received).data());
  ctx.write(close{.code = close_code::unsupported_data});
  ctx.pass_error(error(errc::malformed, "read a stream from a WebSocket", "a message is text"));
}

}  // namespace

void byte_stream::on_read(context& ctx, message whole) { pass_as_stream(ctx, std::move(whole)); }
void byte_stream::on_read(context& ctx, fragment piece) { pass_as_stream(ctx, std::move(piece)); }

void byte_stream::on_write(context& ctx, chain&& data) {
  while (!data.empty()) {
    for (bytes part = data.take_part(); !part.empty();) {
      bytes piece = part.take(std::min(part.size(), largest_stream_message));
      if (gathered_.size() + piece.size() > largest_stream_message) on_flush(ctx);
      if (piece.size() == largest_stream_message) {
        ctx.write(message::binary(std::move(piece)));
      } else {
        gathered_.write(piece);
      }
    }
  }
  ctx.flush_soon();
}

void byte_stream::on_flush(context& ctx) {
  if (!gathered_.empty()) ctx.write(message::binary(bytes(std::exchange(gathered_, {}))));
}

}  // namespace sluice::websocket
