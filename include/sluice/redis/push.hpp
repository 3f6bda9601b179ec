#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <utility>

#include <sluice/redis/value.hpp>

namespace sluice::redis {

/// What a server sends unasked, in either version: a published message, or news such as an invalidation.
class [[gnu::visibility("default")]] push {
 public:
  /// Takes an aggregate.
  explicit push(value content) noexcept : content_(std::move(content)) {}

  const value& content() const noexcept { return content_; }

  /// The first element, such as "message" or "invalidate". It is empty if that is no text.
  std::string_view kind() const;

  /// Whether it was published to a channel, a pattern or a shard channel.
  bool is_message() const;

  // For anything but a message, these throw `errc::malformed`.

  /// What Redis calls the channel.
  std::string_view topic() const;
  std::string_view payload() const;

  /// Empty unless it came by PSUBSCRIBE.
  std::string_view pattern() const;

  std::size_t size_hint() const noexcept { return content_.size_hint(); }

 private:
  std::span<const value> fields() const;

  value content_;
};

}  // namespace sluice::redis
