#pragma once

#include <liburing.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <sluice/buffer/buffer.hpp>
#include <sluice/loop/loop_options.hpp>

namespace sluice::detail {

/// The provided buffer ring: pooled blocks that the kernel fills for whichever stream has input.
///
/// A block that somebody still shares after its bytes were delivered is swapped for a fresh one, so keeping
/// bytes never starves the ring.
class uring_buffers {
 public:
  static constexpr std::uint16_t group = 0;

  /// Throws if the kernel refuses. The ring starts empty, and this object must outlive `ring`.
  void register_with(io_uring& ring, const io_uring_options& options);

  /// Doubles the number of buffers in use, up to the ring's size. A loop with little traffic keeps to a few,
  /// which stay in the cache.
  void grow();

  std::size_t count() const noexcept { return buffers_.size(); }
  std::size_t buffer_size() const noexcept { return buffer_size_; }

  /// The bytes that the kernel put in buffer `id`. Call `give_back` once they have been delivered.
  bytes take(std::uint16_t id, std::size_t size);
  void give_back(std::uint16_t id);

  /// Buffers cannot be taken out of the ring, but the pages that large reads touched can go back to the
  /// system.
  bool has_touched_pages() const noexcept { return has_touched_pages_; }
  void release_pages();

 private:
  struct unmapper {
    std::size_t size;
    void operator()(io_uring_buf_ring* ring) const noexcept;
  };

  std::unique_ptr<io_uring_buf_ring, unmapper> ring_{nullptr, unmapper{0}};
  unsigned entries_ = 0;
  unsigned buffer_size_ = 0;
  bool has_touched_pages_ = false;
  std::vector<buffer> buffers_;
};

}  // namespace sluice::detail
