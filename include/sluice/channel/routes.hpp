#pragma once

// Internal: the tables that take a message from its type tag to a handler's typed callback.

#include <array>
#include <concepts>
#include <type_traits>
#include <utility>

#include <sluice/channel/context.hpp>
#include <sluice/channel/message.hpp>

namespace sluice {
class handler;
}

namespace sluice::detail {

/// Tables of these end with a null type.
struct route {
  const message_type* type = nullptr;
  void (*deliver)(context& ctx, message_ref message) = nullptr;
};

inline constexpr route no_routes{};

/// What a context knows of the handler that it holds.
struct handler_kind {
  const route* reads;
  const route* writes;
  const route* events;
  handler& (*handler_in)(context& ctx);
  void (*destroy)(context& ctx);
  std::size_t node_size;
};

template <class Message>
Message take_message(message_ref message) {
  if constexpr (std::same_as<Message, any_message>) {
    return any_message(message);
  } else {
    return std::move(*static_cast<Message*>(message.address));
  }
}

/// Turns the exception in flight into an error event at this handler.
void report_exception(context& ctx) noexcept;

// The three ways that a message travels.

struct inbound {
  template <class Message, class Reader>
  static void call(Reader& target, context& ctx, message_ref message) noexcept {
    try {
      target.on_read(ctx, take_message<Message>(message));
    } catch (...) {
      report_exception(ctx);
    }
  }
};

/// An exception unwinds to where the write began, so that no encoder on the way goes on with the rest of it.
struct outbound {
  template <class Message, class Writer>
  static void call(Writer& target, context& ctx, message_ref message) {
    target.on_write(ctx, take_message<Message>(message));
  }
};

struct sideways {
  template <class Event, class Observer>
  static void call(Observer& target, context& ctx, message_ref event) noexcept {
    try {
      if constexpr (std::same_as<Event, any_message>) {
        target.on_event(ctx, any_message(event));
      } else {
        target.on_event(ctx, *static_cast<const Event*>(event.address));
      }
    } catch (...) {
      report_exception(ctx);
    }
  }
};

template <class Way>
class route_source;

/// The part of a handler that is held by pointer which takes messages going that way.
template <class Way>
route_source<Way>& pointed_part(context& ctx) noexcept;

/// The types that one `reader`, `writer` or `observer` lists.
template <class Base, class Way, class... Messages>
struct declared {
  static_assert((std::same_as<Messages, std::decay_t<Messages>> && ...),
                "declare messages as plain types, without const or &");

  /// `Node` knows the handler's own type, which lets the compiler inline the callback.
  template <class Node, class Message>
  static void to_node(context& ctx, message_ref message) {
    Way::template call<Message, Base>(static_cast<Node&>(ctx).held, ctx, message);
  }

  template <class Message>
  static void to_pointer(context& ctx, message_ref message) {
    Way::template call<Message>(static_cast<Base&>(pointed_part<Way>(ctx)), ctx, message);
  }

  template <class Node>
  static constexpr std::array<route, sizeof...(Messages) + 1> by_node{
      route{&message_type_of<Messages>, to_node<Node, Messages>}..., route{}};

  static const route* by_pointer() {
    static constexpr std::array<route, sizeof...(Messages) + 1> table{
        route{&message_type_of<Messages>, to_pointer<Messages>}..., route{}};
    return table.data();
  }
};

}  // namespace sluice::detail
