#pragma once

#include <type_traits>
#include <utility>

#include <sluice/buffer/buffer.hpp>
#include <sluice/channel/handler.hpp>

namespace sluice {

/// The base for an encoder from messages to bytes. `encode` gets a `const Message&`, or, in an
/// `encoder<Message&&>`, a message that it may move from.
template <class Message>
class encoder : public writer<Message&&> {
  using argument = std::conditional_t<std::is_reference_v<Message>, Message, const Message&>;

 public:
  /// `out` is an empty pooled buffer, sized by the message's `size_hint()` if it has one. If this throws, the
  /// write fails and none of it is sent.
  virtual void encode(argument message, buffer& out) = 0;

  void on_write(context& ctx, Message&& message) final { write_through(*this, ctx, std::move(message)); }

 private:
  friend struct detail::outbound;

  /// The pipeline calls this with the encoder's own class, so that `encode` is inlined.
  template <class Self>
  [[gnu::always_inline]] static void write_through(Self& self, context& ctx, Message&& message) {
    buffer out(detail::size_hint_of(message));
    if constexpr (requires { detail::direct_callback<Self, argument, buffer&>(&Self::encode); }) {
      self.Self::encode(std::move(message), out);
    } else {
      static_cast<encoder&>(self).encode(std::move(message), out);
    }
    ctx.write(std::move(out));
  }
};

}  // namespace sluice
