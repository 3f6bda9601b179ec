#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include <sluice/buffer/chain.hpp>

namespace sluice::detail {

/// For bytes that will wait: swaps the parts that keep much larger blocks alive for copies.
void unpin(chain& data);

/// The bytes that wait for the socket. Small writes are copied side by side, and large ones are linked.
/// Queued bytes stay where they are, and an empty queue holds no memory.
class write_queue {
 public:
  bool empty() const noexcept { return data_.empty(); }
  const chain& data() const noexcept { return data_; }

  /// The bytes and their bookkeeping. Any thread may ask.
  std::size_t charge() const noexcept { return charge_.load(std::memory_order_relaxed); }

  /// Whether a send has left some of it behind since it was last empty.
  bool is_behind() const noexcept { return is_behind_; }

  /// Whether `most` bytes fit behind the last small message, as they never do on an empty queue.
  bool has_room_for(std::size_t most) const noexcept { return most < worth_linking && most <= data_.room(); }
  char* room_start() const noexcept { return data_.room_start(); }

  /// Queues what was written in that room, up to `end`.
  void commit(const char* end) noexcept {
    const auto size = static_cast<std::size_t>(end - data_.room_start());
    data_.extend(size);
    charge_.store(charge() + size, std::memory_order_relaxed);
  }

  /// Gives up that room, so that nothing more gets in the short way.
  void seal() noexcept { data_.limit_ = data_.room_start(); }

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
  bool is_behind_ = false;
  bool is_waiting_ = false;
};

}  // namespace sluice::detail
