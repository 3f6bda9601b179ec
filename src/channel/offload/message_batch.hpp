#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include <sluice/channel/message.hpp>

namespace sluice {
class context;
}

namespace sluice::detail {

/// Messages of any types, first in first out, packed side by side in pooled blocks. Crossing threads costs
/// one block for many messages. A record stays where it is until it is popped, also while others are pushed.
class message_batch {
 public:
  /// What the batch's user says about a message.
  struct label {
    context* place = nullptr;
    std::size_t charge = 0;
    std::uint8_t kind = 0;
  };

  class record : public label {
   public:
    /// Text was copied in, and stands for a message of `type()`.
    bool is_text() const noexcept { return is_text_; }
    std::string_view text() const noexcept { return {reinterpret_cast<const char*>(this + 1), size_}; }
    const message_type* type() const noexcept { return type_; }
    message_ref message() noexcept;

   private:
    friend class message_batch;
    record(const label& about, const message_type* type, std::size_t size, bool is_text) noexcept
        : label(about), is_text_(is_text), size_(static_cast<std::uint32_t>(size)), type_(type) {}

    bool is_text_;
    std::uint32_t size_;
    const message_type* type_;
  };

  /// Up to this size, copying text costs less than sharing its memory between threads.
  static constexpr std::size_t longest_text = 1024;

  message_batch() noexcept = default;
  message_batch(message_batch&& other) noexcept { append(other); }
  message_batch& operator=(message_batch&&) = delete;
  ~message_batch() {
    while (!empty()) pop();
  }

  bool empty() const noexcept { return first_ == nullptr; }
  record& front() const noexcept { return *reinterpret_cast<record*>(first_->read); }

  void push(const label& about, message_ref message);
  void push_text(const label& about, const message_type* type, std::string_view text) {
    auto* const added = new (room_for(text.size())) record(about, type, text.size(), true);
    copy_bytes(reinterpret_cast<char*>(added + 1), text);
    last_->write += stride_for(text.size());
  }

  void pop() noexcept {
    record& oldest = front();
    if (!oldest.is_text()) oldest.type()->destroy(oldest.message().address);
    first_->read += stride_for(oldest.size_);
    if (first_->read == first_->write) drop_first_chunk();
  }

  /// Moves the front record of `other`, or all of its records, to the back.
  void take_front(message_batch& other);
  void append(message_batch& other) noexcept;

 private:
  struct chunk {
    counted<block> home;
    chunk* next;
    char* read;
    char* write;
  };

  static constexpr std::size_t stride_for(std::size_t size) noexcept {
    return sizeof(record) + ((size + alignof(record) - 1) & ~(alignof(record) - 1));
  }

  char* room_for(std::size_t size) {
    const bool fits = last_ != nullptr && last_->write + stride_for(size) <= last_->home->limit();
    return fits ? last_->write : add_chunk(stride_for(size));
  }

  char* add_chunk(std::size_t stride);
  void drop_first_chunk() noexcept;

  chunk* first_ = nullptr;  // No chunk is empty.
  chunk* last_ = nullptr;
};

}  // namespace sluice::detail
