#pragma once

// Internal: the tables that take a message from its type tag to a handler's typed callback.

#include <array>
#include <concepts>
#include <type_traits>
#include <utility>

#include <sluice/channel/context.hpp>
#include <sluice/channel/detail/hop.hpp>

namespace sluice::detail {

template <class Message>
Message take_message(message_ref message) {
  if constexpr (std::same_as<Message, any_message>) {
    return any_message(message);
  } else {
    return std::move(*static_cast<std::decay_t<Message>*>(message.address));
  }
}

/// Turns the exception in flight into an error event at this handler.
void report_exception(context& ctx) noexcept;

/// Matches if the handler's class is known, and shows this very callback. It can then be called by name and
/// inlined.
template <class Handler, class... Parameters>
  requires(!std::is_abstract_v<Handler>)
void direct_callback(std::type_identity_t<void (Handler::*)(Parameters...)> callback);

// The three ways that a message travels.

struct inbound {
  template <class Message, class Base, class Handler>
  static void call(Handler& target, context& ctx, message_ref message) noexcept {
    try {
      if constexpr (requires { direct_callback<Handler, context&, Message>(&Handler::on_read); }) {
        target.Handler::on_read(ctx, take_message<Message>(message));
      } else {
        static_cast<Base&>(target).on_read(ctx, take_message<Message>(message));
      }
    } catch (...) {
      report_exception(ctx);
    }
  }
};

/// An exception unwinds to where the write began, so that no encoder on the way goes on with the rest of it.
struct outbound {
  template <class Message, class Base, class Handler>
  static void call(Handler& target, context& ctx, message_ref message) {
    if constexpr (requires { Handler::write_through(target, ctx, take_message<Message>(message)); }) {
      Handler::write_through(target, ctx, take_message<Message>(message));
    } else if constexpr (requires { direct_callback<Handler, context&, Message>(&Handler::on_write); }) {
      target.Handler::on_write(ctx, take_message<Message>(message));
    } else {
      static_cast<Base&>(target).on_write(ctx, take_message<Message>(message));
    }
  }
};

struct sideways {
  template <class Event, class Base>
  static void call(std::type_identity_t<Base>& target, context& ctx, message_ref event) noexcept {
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
  static_assert((std::same_as<Messages&&, std::decay_t<Messages>&&> && ...),
                "declare a message as T or T&&, without const or &");

  template <class Node, class Message>
  static void to_node(context& ctx, message_ref message) {
    Way::template call<Message, Base>(static_cast<Node&>(ctx).held, ctx, message);
  }

  template <class Message>
  static void to_pointer(context& ctx, message_ref message) {
    Way::template call<Message, Base>(static_cast<Base&>(pointed_part<Way>(ctx)), ctx, message);
  }

  template <class Node>
  static constexpr std::array<route, sizeof...(Messages) + 1> by_node{
      route{&message_type_of<std::decay_t<Messages>>, to_node<Node, Messages>}..., route{}};

  static const route* by_pointer() {
    static constexpr std::array<route, sizeof...(Messages) + 1> table{
        route{&message_type_of<std::decay_t<Messages>>, to_pointer<Messages>}..., route{}};
    return table.data();
  }
};

}  // namespace sluice::detail
