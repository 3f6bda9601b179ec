#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include <sluice/buffer/bytes.hpp>

namespace sluice::websocket {

namespace detail {
class message_assembler;
class message_writer;
}  // namespace detail

/// What a message holds: UTF-8, or any bytes.
enum class message_kind : std::uint8_t { text = 1, binary = 2 };

/// A whole message. Text is always valid UTF-8, so it is checked once, however often it is sent on.
///
/// A copy shares the bytes. Those of a received message may keep a larger block alive, as any `bytes` may.
class [[gnu::visibility("default")]] message {
 public:
  /// These two throw `errc::malformed` unless `data` is valid UTF-8.
  static message text(bytes data);
  static message text(std::string_view data) { return text(bytes::copy_of(data)); }

  static message binary(bytes data) noexcept { return {message_kind::binary, std::move(data)}; }
  static message binary(std::string_view data) { return binary(bytes::copy_of(data)); }

  message(const message& other) noexcept : data_(other.data_.share()), kind_(other.kind_) {}
  message(message&&) noexcept = default;
  message& operator=(const message& other) noexcept { return *this = message(other); }
  message& operator=(message&&) noexcept = default;
  ~message() = default;

  message_kind kind() const noexcept { return kind_; }
  bool is_text() const noexcept { return kind_ == message_kind::text; }

  const bytes& data() const& noexcept { return data_; }
  bytes data() && noexcept { return std::move(data_); }
  std::string_view view() const noexcept { return data_.view(); }
  std::size_t size() const noexcept { return data_.size(); }

 private:
  friend class detail::message_assembler;
  friend class detail::message_writer;

  message(message_kind kind, bytes&& data) noexcept : data_(std::move(data)), kind_(kind) {}

  bytes data_;
  message_kind kind_;
};

/// A piece of a message. The pieces of one message have one kind, and no other message comes between them.
///
/// Received fragments are cut wherever reads end, and not as the peer's frames were, but never inside a UTF-8
/// character. Written ones may be cut anywhere.
class [[gnu::visibility("default")]] fragment {
 public:
  /// A piece that others will follow.
  static fragment more(message_kind kind, bytes data) noexcept { return {kind, std::move(data), false}; }

  /// The piece that ends its message. It may be empty, and it may be the only one.
  static fragment last(message_kind kind, bytes data = {}) noexcept { return {kind, std::move(data), true}; }

  message_kind kind() const noexcept { return kind_; }
  bool is_text() const noexcept { return kind_ == message_kind::text; }
  bool is_last() const noexcept { return is_last_; }

  const bytes& data() const& noexcept { return data_; }
  bytes data() && noexcept { return std::move(data_); }
  std::string_view view() const noexcept { return data_.view(); }
  std::size_t size() const noexcept { return data_.size(); }

 private:
  friend class detail::message_assembler;
  friend class detail::message_writer;

  fragment(message_kind kind, bytes&& data, bool is_last) noexcept
      : data_(std::move(data)), kind_(kind), is_last_(is_last) {}

  bytes data_;
  message_kind kind_;
  bool is_last_;
  bool is_checked_ = false;  ///< If it is text, it is valid UTF-8 by itself.
};

}  // namespace sluice::websocket
