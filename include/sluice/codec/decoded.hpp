#pragma once

// The answers that a decoder can give.

#include <concepts>
#include <optional>
#include <utility>

#include <sluice/base/error.hpp>

namespace sluice {

/// The type of `need_more`.
struct need_more_t {};

/// A decoder's answer when the input holds no whole message yet.
inline constexpr need_more_t need_more{};

/// A message after which the decoder stops, because what follows may be another protocol.
///
/// The handler that decides can then replace or remove the decoder, or call the pipeline's `resume_input`, at
/// once or later.
template <class Message>
struct barrier {
  Message message;
};
template <class Message>
barrier(Message) -> barrier<Message>;

/// What one call of a decoder gives: a message, a `barrier`, `need_more` or an `error`.
template <class Message>
struct decoded {
  // NOLINTBEGIN(google-explicit-constructor): a decoder returns any of these as it is.
  decoded(Message&& whole) : message(std::move(whole)) {}
  decoded(const Message& whole)
    requires std::copy_constructible<Message>
      : message(whole) {}
  decoded(barrier<Message>&& last) : message(std::move(last.message)), is_barrier(true) {}
  decoded(need_more_t /*none*/) noexcept {}
  decoded(const error& cause) : failure(cause) {}
  // NOLINTEND(google-explicit-constructor)

  std::optional<Message> message;
  std::optional<error> failure;
  bool is_barrier = false;
};

}  // namespace sluice
