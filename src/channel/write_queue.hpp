#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include <sluice/buffer/chain.hpp>

namespace sluice::detail {

/// The bytes that wait for the socket. Small writes are copied side by side, and large ones are linked.
/// Queued bytes stay where they are, and an empty queue holds no memory.
class write_queue {
 public:
  bool empty() const noexcept { return data_.empty(); }
  const chain& data() const noexcept { return data_; }

  /// The bytes and their bookkeeping. Any thread may ask.
  std::size_t charge() const noexcept { return charge_.load(std::memory_order_relaxed); }

  /// Copies a small message behind the one before it. It always fails on an empty queue, so a caller that
  /// gets true knows that sending has been seen to.
  bool try_copy(const chain& message) {
    const std::size_t size = message.size();
    if (size >= worth_linking || size > data_.room() || message.part_count() != 1) return false;
    data_.append(message.part(0).view());
    charge_.store(charge() + size, std::memory_order_relaxed);
    return true;
  }

  void append(chain message);
  void consume(std::size_t count);
  void clear() noexcept;

  /// For a queue that will wait: swaps the slices that keep much larger blocks alive for copies. It moves
  /// bytes, so no send may be under way.
  void prepare_to_wait();

 private:
  /// Below this, copying costs less than another part in the system call.
  static constexpr std::size_t worth_linking = 4096;

  void copy(std::string_view piece);
  void recount() noexcept;

  chain data_;
  std::atomic<std::size_t> charge_ = 0;
  std::uint8_t next_size_class_ = 0;
  bool pins_blocks_ = false;
  bool is_waiting_ = false;
};

}  // namespace sluice::detail
