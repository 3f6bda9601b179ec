#pragma once

// Internal: what `write` and `pass` make of their argument. Every way of spelling bytes becomes one type in
// each direction, so that none slips past a handler that transforms bytes.

#include <array>
#include <concepts>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <sluice/buffer/chain.hpp>
#include <sluice/channel/message.hpp>
#include <sluice/channel/source.hpp>

namespace sluice::detail {

template <class T, class... Listed>
concept one_of = (std::same_as<T, Listed> || ...);

template <class T>
concept byte_like = one_of<std::remove_const_t<T>, char, unsigned char, char8_t, std::byte>;

// Only these exact templates, because a type that merely derives from one is the user's own message.
template <class T>
inline constexpr bool is_byte_range = false;
template <byte_like Byte, class Traits, class Allocator>
inline constexpr bool is_byte_range<std::basic_string<Byte, Traits, Allocator>> = true;
template <byte_like Byte, class Traits>
inline constexpr bool is_byte_range<std::basic_string_view<Byte, Traits>> = true;
template <byte_like Byte, class Allocator>
inline constexpr bool is_byte_range<std::vector<Byte, Allocator>> = true;
template <byte_like Byte, std::size_t Size>
inline constexpr bool is_byte_range<std::array<Byte, Size>> = true;
template <byte_like Byte, std::size_t Size>
inline constexpr bool is_byte_range<std::span<Byte, Size>> = true;

template <class T>
concept written_as_chain = is_byte_range<T> || one_of<T, bytes, buffer, char*, const char*, const char8_t*>;

template <class T>
inline constexpr bool is_byte_view = one_of<T, char*, const char*, const char8_t*>;
template <byte_like Byte, class Traits>
inline constexpr bool is_byte_view<std::basic_string_view<Byte, Traits>> = true;
template <byte_like Byte, std::size_t Size>
inline constexpr bool is_byte_view<std::span<Byte, Size>> = true;

/// An rvalue travels where it is. Anything else is copied.
template <class T>
decltype(auto) as_own(T&& message) {
  using plain = std::decay_t<T>;
  if constexpr (std::same_as<T, plain>) {
    return std::forward<T>(message);
  } else if constexpr (std::copy_constructible<plain>) {
    return plain(message);
  } else {
    static_assert(std::copy_constructible<plain>,
                  "this message cannot be copied: use std::move, or share() for bytes and chains");
    return std::move(const_cast<plain&>(message));  // Further errors would only hide that one.
  }
}

template <class T>
decltype(auto) as_inbound(T&& message) {
  static_assert(!is_byte_view<std::decay_t<T>>,
                "a message may have to wait, and must own its text: pass a std::string or sluice::bytes");
  if constexpr (std::same_as<std::decay_t<T>, buffer>) {
    return bytes(as_own(std::forward<T>(message)));
  } else {
    return as_own(std::forward<T>(message));
  }
}

template <written_as_chain T>
std::string_view view_of(const T& data) noexcept {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<const char*>(data);
  } else {
    return {reinterpret_cast<const char*>(data.data()), data.size()};
  }
}

// NOLINTBEGIN(*-avoid-c-arrays): literals.
template <byte_like Character, std::size_t Size>
std::string_view view_of(Character (&text)[Size]) noexcept {
  static_assert(std::is_const_v<Character>,
                "say how much of the array to write, as in std::string_view(array, count)");
  const std::string_view all(reinterpret_cast<const char*>(text), Size);
  return all.substr(0, all.find('\0'));
}
// NOLINTEND(*-avoid-c-arrays)

/// A long string travels in its own memory. A short one is copied, and its memory kept for a later read.
chain consume_string(std::string&& text);

template <class T>
decltype(auto) as_outbound(T&& message) {
  using plain = std::decay_t<T>;
  if constexpr (one_of<plain, bytes, buffer>) {
    return chain(as_own(std::forward<T>(message)));
  } else if constexpr (std::same_as<T, std::string>) {
    return consume_string(std::forward<T>(message));
  } else if constexpr (written_as_chain<plain>) {
    return chain::copy_of(view_of(message));
  } else if constexpr (std::same_as<plain, file>) {
    return source(std::forward<T>(message));
  } else {
    return as_own(std::forward<T>(message));
  }
}

/// Offers bytes to `copy`, and returns whether it took them. All else goes to `send`.
template <class T, class Copy, class Send>
[[gnu::always_inline]] inline bool write_with(T&& message, Copy copy, Send send) {
  bool was_copied = false;
  if constexpr (written_as_chain<std::decay_t<T>>) was_copied = copy(view_of(message));
  if (!was_copied) {
    auto&& outbound = as_outbound(std::forward<T>(message));
    send(refer_to(outbound));
  } else if constexpr (std::same_as<T, std::string>) {
    keep_memory_of(std::forward<T>(message));
  } else if constexpr (one_of<T, bytes, buffer>) {
    message = T();
  }
  // Its sender may fill it again, as after any move.
  if constexpr (is_byte_range<T> && !std::same_as<T, std::string> && requires { message.clear(); })
    message.clear();
  return was_copied;
}

}  // namespace sluice::detail
