#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <sluice/buffer/buffer.hpp>

namespace sluice {

namespace detail {
class write_queue;
}

/// A run of bytes in one or more parts, which are joined and split without copying.
///
/// This is what a channel writes: text, buffers and bytes all reach a `writer<chain>` as one. Reading works
/// as on `bytes`, across the parts.
class [[gnu::visibility("default")]] chain {
 public:
  static constexpr std::size_t npos = readable::npos;

  chain() noexcept = default;

  // NOLINTBEGIN(google-explicit-constructor): each of these is a chain of one part.
  chain(bytes&& part) noexcept : limit_(part.last_), last_(std::move(part)) {}
  chain(buffer&& part) noexcept : limit_(part.limit_), last_(std::move(part)) {}
  // NOLINTEND(google-explicit-constructor)

  static chain copy_of(std::string_view data);

  chain(chain&& other) noexcept
      : earlier_(std::exchange(other.earlier_, nullptr)),
        limit_(std::exchange(other.limit_, nullptr)),
        last_(std::move(other.last_)) {}
  chain& operator=(chain&& other) noexcept {
    part_list* const taken = std::exchange(other.earlier_, nullptr);
    if (earlier_ != nullptr) drop_earlier();
    earlier_ = taken;
    limit_ = std::exchange(other.limit_, nullptr);
    last_ = std::move(other.last_);
    return *this;
  }
  ~chain() {
    if (earlier_ != nullptr) drop_earlier();
  }

  std::size_t size() const noexcept { return last_.size() + (earlier_ == nullptr ? 0 : earlier_size()); }
  bool empty() const noexcept { return earlier_ == nullptr && last_.empty(); }

  /// No part is empty.
  std::size_t part_count() const noexcept {
    return (earlier_ == nullptr ? 0 : earlier_count()) + (last_.empty() ? 0 : 1);
  }
  const bytes& part(std::size_t index) const {
    return earlier_ == nullptr && index == 0 && !last_.empty() ? last_ : find_part(index);
  }

  /// The bytes, if they lie in one piece as those of most chains do, or else null.
  const bytes* if_contiguous() const noexcept { return earlier_ == nullptr ? &last_ : nullptr; }

  /// Links the parts of `more`.
  chain& append(chain more);
  chain& prepend(chain more);

  /// For bytes that will wait: copies the parts that are small or pin a larger block, and links the others,
  /// so that they take little more memory than their size.
  chain& append_compactly(chain more);

  /// Copies `data`, next to what is there if there is room. Bytes already in the chain never move.
  chain& append(std::string_view data) {
    if (room() < data.size()) [[unlikely]] {
      return append_to_new_part(data);
    }
    copy_bytes(extend(data.size()), data);
    return *this;
  }

  /// A header of up to 16 bytes usually needs no new part.
  chain& prepend(std::string_view data);

  /// How much `append` can copy before it has to start a part.
  std::size_t room() const noexcept { return static_cast<std::size_t>(limit_ - last_.last_); }
  void reserve(std::size_t count);

  void skip(std::size_t count);
  chain take(std::size_t count);
  bytes take_part();
  chain slice(std::size_t offset, std::size_t count) const;
  chain share() const { return slice(0, size()); }

  template <number T>
  T peek(std::size_t offset = 0, std::endian order = std::endian::big) const {
    std::array<char, sizeof(T)> gathered{};
    copy_to(gathered, offset);
    return load_number<T>(gathered.data(), order);
  }

  template <number T>
  T read(std::endian order = std::endian::big) {
    const T value = peek<T>(0, order);
    skip(sizeof(T));
    return value;
  }

  std::size_t find(std::string_view text, std::size_t from = 0) const;

  /// Fills all of `out`.
  void copy_to(std::span<char> out, std::size_t offset = 0) const;
  std::string to_string() const;

  /// The same bytes in one piece. It copies only if there are several parts.
  bytes flatten() const;

 private:
  friend class detail::write_queue;
  class part_list;

  char* room_start() const noexcept { return last_.last_; }

  /// Turns room that is there into bytes, which the caller fills.
  char* extend(std::size_t count) noexcept { return std::exchange(last_.last_, last_.last_ + count); }

  chain& append_to_new_part(std::string_view data);

  std::size_t headroom() const noexcept {
    if (earlier_ != nullptr || !last_.block_ || !detail::is_unique(*last_.block_)) return 0;
    return static_cast<std::size_t>(last_.first_ - (last_.block_->data() - detail::block::headroom));
  }

  std::size_t earlier_size() const noexcept;
  std::size_t earlier_count() const noexcept;
  const bytes& find_part(std::size_t index) const;
  void drop_earlier() noexcept;
  void seal_last();

  template <class Visit>
  void for_each_piece(std::size_t offset, std::size_t count, Visit visit) const;

  // Most chains have one part, and that one needs no list.
  part_list* earlier_ = nullptr;
  char* limit_ = nullptr;  // The end of the writable room behind `last_`.
  bytes last_;
};

inline std::string hex_dump(const chain& data) { return hex_dump(data.flatten()); }

}  // namespace sluice
