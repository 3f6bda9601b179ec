#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <new>
#include <string>
#include <type_traits>
#include <typeinfo>
#include <utility>

#include <sluice/base/detail/type_name.hpp>
#include <sluice/buffer/detail/block.hpp>

namespace sluice {

class any_message;
class stored_message;

namespace detail {

/// One constant for each type of message. Its address is the tag that a hop compares.
struct message_type {
  const std::type_info* id;
  std::size_t size = 0;
  std::size_t alignment = 1;
  void (*move_to)(void* from, void* to) = nullptr;
  void (*destroy)(void* message) = nullptr;
  std::size_t (*size_hint)(const void* message) = nullptr;
};

template <class T>
std::size_t size_hint_of(const T& message) {
  if constexpr (requires { std::size_t{message.size_hint()}; }) {
    return message.size_hint();
  } else if constexpr (requires { std::size_t{message.ByteSizeLong()}; }) {
    return message
        .ByteSizeLong();  // A class that protoc has made, whose `size` could be a field of the peer's.
  } else if constexpr (requires { std::size_t{message.size()}; }) {
    return message.size();
  } else {
    return 0;
  }
}

/// A program and its shared libraries have one tag for `T` only if both this and `T` are visible. So each
/// type that Sluice sends or takes as a message is marked so too, for programs that are built with
/// `-fvisibility=hidden`.
template <class T>
[[gnu::visibility("default")]] inline constexpr message_type message_type_of{
    .id = &typeid(T),
    .size = sizeof(T),
    .alignment = alignof(T),
    .move_to = [](void* from, void* to) { new (to) T(std::move(*static_cast<T*>(from))); },
    .destroy = [](void* message) { static_cast<T*>(message)->~T(); },
    .size_hint = [](const void* message) { return size_hint_of(*static_cast<const T*>(message)); }};

/// A message of any type, which its receiver may move from.
struct message_ref {
  const message_type* type;
  void* address;
};

template <class T>
message_ref refer_to(T& message) noexcept {
  if constexpr (std::derived_from<T, any_message>) {
    return message.reference();
  } else {
    return {.type = &message_type_of<T>, .address = std::addressof(message)};
  }
}

}  // namespace detail

/// Whatever message is passing, for a `reader<any_message>` or `writer<any_message>`.
///
/// It refers to the message for the length of the call. Hand it on with `pass` or `write`, or move it into a
/// `stored_message`.
class [[gnu::visibility("default")]] any_message {
 public:
  explicit any_message(detail::message_ref message) noexcept : message_(message) {}
  any_message(const any_message&) = delete;
  any_message& operator=(const any_message&) = delete;
  ~any_message() = default;

  /// Null unless the message is exactly a `T`.
  template <class T>
  T* get_if() const noexcept {
    return message_.type == &detail::message_type_of<T> ? static_cast<T*>(message_.address) : nullptr;
  }

  std::string type_name() const { return detail::name_of(*message_.type->id); }

  /// The memory that it stands for: its own size, plus what its `size_hint()` or else its `size()` says.
  std::size_t size_hint() const { return message_.type->size + message_.type->size_hint(message_.address); }

  detail::message_ref reference() const noexcept { return message_; }

 private:
  friend class stored_message;

  detail::message_ref message_;
};

/// Owns a message of any type, in pooled memory, so that it can wait or cross threads.
class stored_message : public any_message {
 public:
  explicit stored_message(any_message&& message) : stored_message(message.reference()) {}
  explicit stored_message(detail::message_ref message);

  /// Takes a message as it is, with none of the conversions of a `write`.
  template <class Message>
  static stored_message of(Message message) {
    return stored_message(detail::refer_to(message));
  }

  stored_message(stored_message&& other) noexcept
      : any_message(other.message_), home_(std::move(other.home_)) {}
  stored_message& operator=(stored_message&& other) noexcept;
  ~stored_message() {
    if (home_) message_.type->destroy(message_.address);
  }

 private:
  detail::counted<detail::block> home_;
};

template <>
inline constexpr detail::message_type detail::message_type_of<any_message>{.id = &typeid(any_message)};

}  // namespace sluice
