#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <sluice/buffer/bytes.hpp>

namespace sluice {

/// Unique, writable bytes: written at the back, read from the front, and growing as needed.
///
/// On a loop the memory comes from the loop's pool, and goes back by itself from any thread.
class buffer : public readable {
 public:
  buffer() noexcept = default;

  /// Empty, with room for at least `capacity` bytes.
  explicit buffer(std::size_t capacity) : readable(detail::take_block(capacity), nullptr, nullptr) {
    first_ = last_ = block_->data();
    limit_ = block_->limit();
  }

  /// Makes bytes writable again, with room for `count` more. It copies them only if their block is shared or
  /// too small.
  explicit buffer(bytes&& frozen, std::size_t count = 0);

  buffer(buffer&& other) noexcept
      // NOLINTNEXTLINE(bugprone-use-after-move): only the base was moved.
      : readable(std::move(other)), limit_(std::exchange(other.limit_, nullptr)) {}
  buffer& operator=(buffer&& other) noexcept {
    limit_ = std::exchange(other.limit_, nullptr);
    readable::operator=(std::move(other));
    return *this;
  }
  ~buffer() = default;

  /// How much can be written before the buffer has to grow.
  std::size_t room() const noexcept { return static_cast<std::size_t>(limit_ - last_); }

  void reserve(std::size_t count) {
    if (room() < count) [[unlikely]] {
      grow(count, {});
    }
  }

  [[gnu::always_inline]] buffer& write(std::string_view data) {
    if (room() < data.size()) [[unlikely]] {
      grow(data.size(), data);
    } else {
      copy_bytes(std::exchange(last_, last_ + data.size()), data);
    }
    return *this;
  }

  /// A string that is moved in is copied too, but its memory then serves the next one that this loop reads.
  template <std::same_as<std::string> String>
  [[gnu::always_inline]] buffer& write(String&& text) {
    write(std::string_view(text));
    detail::keep_memory_of(std::forward<String>(text));
    return *this;
  }

  buffer& write(const readable& data) { return write(data.view()); }
  buffer& write(std::span<const std::byte> data) {
    return write(std::string_view(reinterpret_cast<const char*>(data.data()), data.size()));
  }

  /// The type must be spelt out, as in `write<std::uint16_t>(port)`, since it decides the wire format.
  template <number T>
  buffer& write(std::type_identity_t<T> value, std::endian order = std::endian::big) {
    reserve(sizeof(T));
    store_number<T>(std::exchange(last_, last_ + sizeof(T)), value, order);
    return *this;
  }

  /// An unsigned integer of 1 to 8 bytes. Throws if the value does not fit.
  buffer& write_unsigned(std::uint64_t value, std::size_t width, std::endian order = std::endian::big);

  /// Overwrites unread bytes, such as a length that was not known when its place was written.
  template <number T>
  void set(std::size_t offset, std::type_identity_t<T> value, std::endian order = std::endian::big) {
    store_number<T>(checked(offset, sizeof(T)), value, order);
  }

  /// All of the room, at least `count` bytes, for other code to fill. `commit` says how much of it was.
  std::span<char> prepare(std::size_t count) {
    reserve(count);
    return {last_, limit_};
  }

  void commit(std::size_t count) {
    if (count > room()) detail::throw_out_of_bounds(0, count, room());
    last_ += count;
  }

  /// Drops the unread bytes. If no slice of the block is alive, all of it is room again.
  void clear() noexcept {
    if (block_ && detail::is_unique(*block_)) last_ = block_->data();
    first_ = last_;
  }

 private:
  friend class bytes;
  friend class chain;

  /// Makes room for `count` bytes and writes `data`, which may point into this buffer.
  void grow(std::size_t count, std::string_view data);

  char* limit_ = nullptr;
};

/// The room to make for a message that a peer has announced as `whole` bytes, of which `present` are here. It
/// is none until an eighth has come, so that an announcement alone costs no memory, and then all of the rest.
constexpr std::size_t room_for_announced(std::size_t whole, std::size_t present) noexcept {
  return whole > present && whole / 8 <= present ? whole - present : 0;
}

inline bytes::bytes(buffer&& written) noexcept : readable(std::move(written)) {
  written.limit_ = nullptr;  // NOLINT(bugprone-use-after-move): only the base was moved.
}

}  // namespace sluice
