#pragma once

#include <utility>

#include <sluice/channel/handler.hpp>

namespace sluice {

// Bases for turning one message into another, such as a frame into a request. For none or several from one,
// derive from `reader` or `writer` and call `ctx.pass` or `ctx.write` as often as needed. `From` may be
// given as `T&&`, which spares a move.

template <class From, class To>
class message_decoder : public reader<From&&> {
 public:
  /// An exception becomes an error event, and the next message is decoded as usual.
  virtual To decode(From message) = 0;

  [[gnu::always_inline]] void on_read(context& ctx, From&& message) final {
    ctx.pass(decode(std::move(message)));
  }
};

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
