#include "channel/offload/message_batch.hpp"

#include <algorithm>
#include <memory>

namespace sluice::detail {

message_ref message_batch::record::message() noexcept {
  void* address = this + 1;
  std::size_t room = size_;
  return {.type = type_, .address = std::align(type_->alignment, type_->size, address, room)};
}

void message_batch::push(const label& about, message_ref message) {
  const std::size_t size = message.type->size + message.type->alignment - 1;
  auto* const added = new (room_for(size)) record(about, message.type, size, false);
  // A move must not throw, or an empty chunk could stay behind.
  [&]() noexcept { message.type->move_to(message.address, added->message().address); }();
  last_->write += stride_for(size);
}

void message_batch::take_front(message_batch& other) {
  record& moved = other.front();
  moved.is_text() ? push_text(moved, moved.type(), moved.text()) : push(moved, moved.message());
  other.pop();
}

void message_batch::append(message_batch& other) noexcept {
  if (other.empty()) return;
  (last_ != nullptr ? last_->next : first_) = std::exchange(other.first_, nullptr);
  last_ = std::exchange(other.last_, nullptr);
}

char* message_batch::add_chunk(std::size_t stride) {
  // Chunks grow with the batch, so that one message takes little and many take few.
  constexpr std::size_t smallest = 1024;
  constexpr std::size_t largest = std::size_t{16} << 10;
  const std::size_t usual = last_ != nullptr ? std::min(4 * last_->home->capacity, largest) : smallest;
  counted<block> home = take_block(std::max(usual, sizeof(chunk) + stride));
  char* const memory = home->data();
  char* const start = memory + sizeof(chunk);
  auto* const added =
      new (memory) chunk{.home = std::move(home), .next = nullptr, .read = start, .write = start};
  (last_ != nullptr ? last_->next : first_) = added;
  last_ = added;
  return start;
}

void message_batch::drop_first_chunk() noexcept {
  chunk* const dropped = std::exchange(first_, first_->next);
  if (first_ == nullptr) last_ = nullptr;
  const counted<block> home = std::move(dropped->home);
}

}  // namespace sluice::detail
