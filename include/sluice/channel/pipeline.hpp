#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <sluice/channel/detail/handler_node.hpp>
#include <sluice/channel/handler.hpp>

namespace sluice {

/// A channel's handlers. Reads go from the first to the last, and writes from the last to the first.
///
/// What is added can be a handler, which the pipeline then owns; a `std::unique_ptr` or `std::shared_ptr` to
/// one; a function `void(context&, Message)`, which reads; or any of these wrapped in `offload`. A handler
/// that channels share runs on all their loops.
///
/// A pipeline can be edited at any time, also from inside a handler. An empty name is none. An unknown or
/// repeated name throws, and so does adding to a closed channel.
///
/// From another thread, an edit takes effect later, in order with that thread's writes, and a mistake becomes
/// an error event. What looks into it then waits for the loop, so another event loop cannot do that.
class pipeline {
 public:
  pipeline(const pipeline&) = delete;
  pipeline& operator=(const pipeline&) = delete;

  /// Adds at the end.
  template <class Handler>
  pipeline& add(std::string_view name, Handler&& added) {
    return insert(place::last, {}, detail::make_node(name, std::forward<Handler>(added), memory()));
  }
  template <class Handler>
  pipeline& add(Handler&& added) {
    return add({}, std::forward<Handler>(added));
  }

  template <class Handler>
  pipeline& add_first(std::string_view name, Handler&& added) {
    return insert(place::after, {}, detail::make_node(name, std::forward<Handler>(added), memory()));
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
    position() noexcept : is_given_(false) {}

    context* context_ = nullptr;
    std::string_view name_;
    bool is_given_ = true;
  };

  template <class Handler>
  pipeline& add_before(position next, std::string_view name, Handler&& added) {
    return insert(place::before, next, detail::make_node(name, std::forward<Handler>(added), memory()));
  }
  template <class Handler>
  pipeline& add_before(position next, Handler&& added) {
    return add_before(next, {}, std::forward<Handler>(added));
  }

  template <class Handler>
  pipeline& add_after(position previous, std::string_view name, Handler&& added) {
    return insert(place::after, previous, detail::make_node(name, std::forward<Handler>(added), memory()));
  }
  template <class Handler>
  pipeline& add_after(position previous, Handler&& added) {
    return add_after(previous, {}, std::forward<Handler>(added));
  }

  /// Input that the old handler had not used goes to the new one, which may take the old one's name.
  template <class Handler>
  pipeline& replace(position old, std::string_view name, Handler&& added) {
    return insert(place::instead, old, detail::make_node(name, std::forward<Handler>(added), memory()));
  }

  /// The new handler keeps the old one's name.
  template <class Handler>
  pipeline& replace(position old, Handler&& added) {
    return replace(old, old.context_ != nullptr ? old.context_->name() : old.name_,
                   std::forward<Handler>(added));
  }

  /// The handler gets `on_removed` at once, and is destroyed when no call can be using it.
  pipeline& remove(position old);

  /// Removes that handler and all after it, the last first, as when the channel changes its protocol.
  pipeline& remove_from(position first);

  /// Lets a decoder go on after a `barrier`, or any handler that has suspended its input.
  pipeline& resume_input(position suspended);

  /// The first handler of that type, with that name if one is given, or null.
  template <class Handler>
  Handler* find(std::string_view name = {}) const {
    return dynamic_cast<Handler*>(search(name, is_a<Handler>).held);
  }

  template <class Handler = handler>
  context* find_context(std::string_view name = {}) const {
    return search(name, is_a<Handler>).ctx;
  }

  /// Each handler's name, or else its type's, from first to last.
  std::vector<std::string> names() const;

  /// One line with each handler's name and type, what it declares, and where it runs if it is offloaded.
  std::string to_string() const;

  sluice::channel channel() const noexcept;

 protected:
  pipeline() = default;
  ~pipeline() = default;

 private:
  enum class place : std::uint8_t { last, before, after, instead };

  using change = std::move_only_function<void(detail::channel_core&, context* at)>;

  struct found_handler {
    context* ctx = nullptr;
    handler* held = nullptr;
  };

  template <class Handler>
  static bool is_a(handler* any) {
    return dynamic_cast<Handler*>(any) != nullptr;
  }

  detail::channel_core& core() const noexcept;
  detail::node_memory memory() const noexcept;
  context* at(const position& where) const;
  found_handler search(std::string_view name, bool (*matches)(handler*)) const;
  pipeline& insert(place where, const position& anchor, detail::node_pointer node);
  void put(place where, context* at, detail::node_pointer node);
  pipeline& edit(const position& where, bool removes, change apply);
  void apply_from_afar(const std::function<void()>& apply);
};

/// Fills the pipeline of a new channel, on that channel's loop.
using pipeline_builder = std::function<void(pipeline&)>;

}  // namespace sluice
