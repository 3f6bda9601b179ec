#pragma once

#include <cstddef>
#include <utility>

#include <sluice/buffer/buffer.hpp>
#include <sluice/channel/handler.hpp>

namespace sluice {

/// The base for an encoder from messages to bytes.
template <class Message>
class encoder : public writer<Message> {
 public:
  /// `out` is an empty pooled buffer, sized by the message's `size_hint()` if it has one. If this throws, the
  /// write fails and none of it is sent.
  virtual void encode(const Message& message, buffer& out) = 0;

  void on_write(context& ctx, Message message) final {
    buffer out(detail::size_hint_of(message));
    encode(message, out);
    ctx.write(std::move(out));
  }
};

}  // namespace sluice
