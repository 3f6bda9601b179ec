#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <sluice/channel/handler.hpp>
#include <sluice/channel/handler_node.hpp>

namespace sluice {

/// A channel's handlers. Reads go from the first to the last, and writes from the last to the first.
///
/// What is added can be a handler, which the pipeline then owns; a `std::unique_ptr` or `std::shared_ptr` to
/// one; or a function `void(context&, Message)`, which reads. A handler that channels share runs on all their
/// loops.
///
/// Only the channel's loop may use a pipeline, at any time, also from inside a handler. An empty name is
/// none. An unknown or repeated name throws, and so does adding to a closed channel.
class pipeline {
 public:
  pipeline(const pipeline&) = delete;
  pipeline& operator=(const pipeline&) = delete;

  /// Adds at the end.
  template <class Handler>
  pipeline& add(std::string_view name, Handler&& added) {
    return insert(place::last, nullptr, detail::make_node(name, std::forward<Handler>(added)));
  }
  template <class Handler>
  pipeline& add(Handler&& added) {
    return add({}, std::forward<Handler>(added));
  }

  template <class Handler>
  pipeline& add_first(std::string_view name, Handler&& added) {
    return insert(place::after, nullptr, detail::make_node(name, std::forward<Handler>(added)));
  }
  template <class Handler>
  pipeline& add_first(Handler&& added) {
    return add_first({}, std::forward<Handler>(added));
  }

  /// A handler that is in the pipeline, given by its name or its context.
  class position {
   public:
    // NOLINTBEGIN(google-explicit-constructor): callers give either as it is.
    position(context& ctx) noexcept : context_(&ctx) {}
    template <std::convertible_to<std::string_view> Name>
    position(const Name& name) noexcept : name_(name) {}
    // NOLINTEND(google-explicit-constructor)

   private:
    friend class pipeline;
    context* context_ = nullptr;
    std::string_view name_;
  };

  template <class Handler>
  pipeline& add_before(position next, std::string_view name, Handler&& added) {
    return insert(place::before, &at(next), detail::make_node(name, std::forward<Handler>(added)));
  }
  template <class Handler>
  pipeline& add_before(position next, Handler&& added) {
    return add_before(next, {}, std::forward<Handler>(added));
  }

  template <class Handler>
  pipeline& add_after(position previous, std::string_view name, Handler&& added) {
    return insert(place::after, &at(previous), detail::make_node(name, std::forward<Handler>(added)));
  }
  template <class Handler>
  pipeline& add_after(position previous, Handler&& added) {
    return add_after(previous, {}, std::forward<Handler>(added));
  }

  /// Input that the old handler had not used goes to the new one, which may take the old one's name.
  template <class Handler>
  pipeline& replace(position old, std::string_view name, Handler&& added) {
    return insert(place::instead, &at(old), detail::make_node(name, std::forward<Handler>(added)));
  }

  /// The new handler keeps the old one's name.
  template <class Handler>
  pipeline& replace(position old, Handler&& added) {
    return replace(old, at(old).name(), std::forward<Handler>(added));
  }

  /// The handler gets `on_removed` at once, and is destroyed when no call can be using it.
  pipeline& remove(position old);

  /// The first handler of that type, with that name if one is given, or null.
  template <class Handler>
  Handler* find(std::string_view name = {}) const {
    context* const found = find_context<Handler>(name);
    return found != nullptr ? dynamic_cast<Handler*>(&found->handler()) : nullptr;
  }

  template <class Handler = handler>
  context* find_context(std::string_view name = {}) const {
    return find_context(name, [](handler* each) { return dynamic_cast<Handler*>(each) != nullptr; });
  }

  /// Each handler's name, or else its type's, from first to last.
  std::vector<std::string> names() const;

  sluice::channel channel() const noexcept;

 protected:
  pipeline() = default;
  ~pipeline() = default;

 private:
  enum class place : std::uint8_t { last, before, after, instead };

  detail::channel_core& core() const noexcept;
  context& at(position where) const;
  context* find_context(std::string_view name, bool (*matches)(handler*)) const;
  pipeline& insert(place where, context* anchor, detail::node_pointer node);
};

/// Fills the pipeline of a new channel, on that channel's loop.
using pipeline_builder = std::function<void(pipeline&)>;

}  // namespace sluice
