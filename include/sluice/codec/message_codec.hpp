#pragma once

#include <utility>

#include <sluice/channel/handler.hpp>

namespace sluice {

/// The base for turning one message that is read into another, such as a frame into a request.
///
/// For none or several from one, derive from `reader` and call `ctx.pass` as often as needed. `From` may be
/// given as `T&&`, which spares a move.
template <class From, class To>
class message_decoder : public reader<From&&> {
 public:
  /// An exception becomes an error event, and the next message is decoded as usual.
  virtual To decode(From message) = 0;

  [[gnu::always_inline]] void on_read(context& ctx, From&& message) final {
    ctx.pass(decode(std::move(message)));
  }
};

/// The same as `message_decoder` for a message that is written. For none or several, derive from `writer`.
template <class From, class To>
class message_encoder : public writer<From&&> {
 public:
  /// If this throws, the write fails and none of it is sent.
  virtual To encode(From message) = 0;

  [[gnu::always_inline]] void on_write(context& ctx, From&& message) final {
    ctx.write(encode(std::move(message)));
  }
};

}  // namespace sluice
