#include "loop/uring/uring_buffers.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include <sluice/base/error.hpp>

namespace sluice::detail {
namespace {

constexpr std::size_t small_read = 4096;

}  // namespace

void uring_buffers::unmapper::operator()(io_uring_buf_ring* ring) const noexcept { munmap(ring, size); }

void uring_buffers::register_with(io_uring& ring, const io_uring_options& options) {
  entries_ = options.receive_buffers;
  buffer_size_ = options.receive_buffer_size;
  const std::size_t size = entries_ * sizeof(io_uring_buf);
  void* const memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  ring_ = {static_cast<io_uring_buf_ring*>(memory), unmapper{size}};
  // The kernel pins these pages. After a fork, our next write would otherwise move us to a copy of them.
  madvise(memory, size, MADV_DONTFORK);

  io_uring_buf_reg registration{};
  registration.ring_addr = reinterpret_cast<std::uintptr_t>(memory);
  registration.ring_entries = entries_;
  registration.bgid = group;
  if (const int refused = io_uring_register_buf_ring(&ring, &registration, 0); refused < 0) {
    throw error(static_cast<std::errc>(-refused), "register io_uring's receive buffers");
  }
}

void uring_buffers::grow() {
  constexpr std::size_t fewest = 8;
  const std::size_t target = std::min<std::size_t>(std::max(2 * count(), fewest), entries_);
  while (count() < target) {
    buffers_.emplace_back();
    give_back(static_cast<std::uint16_t>(count() - 1));
  }
}

bytes uring_buffers::take(std::uint16_t id, std::size_t size) {
  has_touched_pages_ |= size > small_read;
  buffers_[id].commit(size);
  return buffers_[id].take(size);
}

void uring_buffers::give_back(std::uint16_t id) {
  buffer& returned = buffers_[id];
  returned.clear();
  if (returned.room() < buffer_size_) returned = buffer(buffer_size_);

  // Not `io_uring_buf_ring_add`: in C++, some versions of the header put `bufs` 8 bytes too far.
  io_uring_buf& entry = reinterpret_cast<io_uring_buf*>(ring_.get())[ring_->tail & (entries_ - 1)];
  entry.addr = reinterpret_cast<std::uintptr_t>(returned.prepare(buffer_size_).data());
  entry.len = buffer_size_;
  entry.bid = id;
  io_uring_buf_ring_advance(ring_.get(), 1);
}

void uring_buffers::release_pages() {
  has_touched_pages_ = false;
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  for (buffer& each : buffers_) {
    void* start = each.prepare(0).data();
    std::size_t size = each.room();
    if (std::align(page, page, start, size) != nullptr) madvise(start, size / page * page, MADV_DONTNEED);
  }
}

}  // namespace sluice::detail
