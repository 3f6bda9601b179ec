#include "channel/write_queue.hpp"

#include <algorithm>

#include <sluice/channel/detail/hop.hpp>

namespace sluice::detail {
namespace {

constexpr std::size_t part_bookkeeping = sizeof(bytes) + sizeof(block) + block::headroom;

std::uint8_t size_class_for_copies(std::size_t size) {
  return static_cast<std::uint8_t>(size_class_of(std::min(size, std::size_t{64} << 10)));
}

}  // namespace

void unpin(chain& data) {
  for (chain rest = std::exchange(data, {}); !rest.empty();) {
    bytes part = rest.take_part();
    part.shrink_to_fit();
    data.append(std::move(part));
  }
}

void write_queue::append(chain message) {
  while (!message.empty()) {
    bytes part = message.take_part();
    const bool pins = part.pins_larger_block();
    if (part.size() < worth_linking || (pins && is_waiting_)) {
      copy(part.view());
    } else {
      pins_blocks_ |= pins;
      next_size_class_ = 0;
      data_.append(std::move(part));
    }
  }
  recount();
}

void write_queue::copy(std::string_view piece) {
  if (data_.room() < piece.size()) {
    const std::size_t capacity = std::max(piece.size(), smallest_block << next_size_class_);
    data_.append(buffer(capacity));
    next_size_class_ = size_class_for_copies(2 * capacity);
  }
  data_.append(piece);
}

void write_queue::consume(std::size_t count) {
  if (count == data_.size()) {
    // The next batch is likely to be like this one, and then fits in one block.
    if (next_size_class_ != 0) next_size_class_ = size_class_for_copies(count + framing_room);
    return clear();
  }
  is_behind_ = true;
  data_.skip(count);
  recount();
}

void write_queue::clear() noexcept {
  data_ = {};
  pins_blocks_ = is_behind_ = is_waiting_ = false;
  recount();
}

void write_queue::prepare_to_wait() {
  is_behind_ = is_waiting_ = true;
  if (std::exchange(pins_blocks_, false)) append(std::exchange(data_, {}));
}

void write_queue::recount() noexcept {
  const std::size_t further_parts = std::max<std::size_t>(data_.part_count(), 1) - 1;
  charge_.store(data_.size() + (further_parts * part_bookkeeping), std::memory_order_relaxed);
}

}  // namespace sluice::detail
