#pragma once

#include <liburing.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace bench {

/// Echoes with one system call a turn: multishot accept into direct descriptors, multishot receive into a
/// provided buffer ring, and a send straight from the buffer that was received into.
class uring_floor {
 public:
  explicit uring_floor(int listener);
  uring_floor(const uring_floor&) = delete;
  uring_floor& operator=(const uring_floor&) = delete;

  [[noreturn]] void run();

 private:
  using buffer_id = std::uint16_t;
  static constexpr buffer_id no_buffer = 0xffff;
  static constexpr unsigned buffer_count = 256;
  // The odd cache line keeps the buffers from all starting in the same cache set.
  static constexpr unsigned buffer_size = 128 * 1024 + 64;

  enum class operation : std::uint32_t { accept, receive, send, close };

  /// What an entry's user data holds. A slot is the index of a direct descriptor.
  struct tag {
    operation kind;
    unsigned slot;
  };

  /// Two sends on one socket could overtake each other, so buffers queue up and only the first is in flight.
  struct connection {
    buffer_id first = no_buffer;
    buffer_id last = no_buffer;
    bool input_ended = false;
  };

  struct queued_buffer {
    unsigned size = 0;
    buffer_id next = no_buffer;
  };

  struct ring : io_uring {
    ring();
    ~ring() { io_uring_queue_exit(this); }
  };

  void complete(const io_uring_cqe& completion);
  void on_accepted(const io_uring_cqe& completion);
  void on_received(unsigned slot, const io_uring_cqe& completion);
  void on_sent(unsigned slot);

  void accept();
  void receive(unsigned slot);
  void send_first(unsigned slot);
  void close(unsigned slot);
  io_uring_sqe* next_entry();
  static void label(io_uring_sqe* entry, tag purpose, unsigned flags);

  void provide(buffer_id id);
  char* data_of(buffer_id id) { return memory_.get() + std::size_t{id} * buffer_size; }
  io_uring_buf_ring* buffer_ring() { return reinterpret_cast<io_uring_buf_ring*>(provided_.data()); }

  // The kernel wants the buffer ring at the start of a page, and pages are up to 64 KiB.
  alignas(64 * 1024) std::array<io_uring_buf, buffer_count> provided_{};
  std::array<queued_buffer, buffer_count> queued_{};
  std::unique_ptr<char[]> memory_;  // NOLINT(modernize-avoid-c-arrays)
  std::vector<connection> connections_;
  std::vector<unsigned> starved_;  // Slots whose receive ended for want of a buffer.
  int listener_;
  ring ring_;
};

}  // namespace bench
