#include "peers/floor/uring_floor.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <system_error>
#include <utility>

#include "support/system.hpp"

namespace bench {
namespace {

constexpr unsigned ring_entries = 1024;
constexpr std::size_t max_connections = 32 * 1024;
constexpr std::uint16_t buffer_group = 0;

// liburing returns a negated error number and leaves errno alone.
void check_uring(int result, const char* action) {
  if (result < 0) throw std::system_error(-result, std::generic_category(), action);
}

}  // namespace

uring_floor::ring::ring() : io_uring{} {
  // Deferred task work runs completions in a batch when the loop asks for them, without interrupting it.
  constexpr unsigned flags =
      IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN | IORING_SETUP_SUBMIT_ALL;
  check_uring(io_uring_queue_init(ring_entries, this, flags), "set up io_uring");
}

uring_floor::uring_floor(int listener)
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would touch every page.
    : memory_(std::make_unique_for_overwrite<char[]>(std::size_t{buffer_count} * buffer_size)),
      connections_(std::min(max_connections, raise_descriptor_limit())),
      listener_(listener) {
  check_uring(io_uring_register_ring_fd(&ring_), "register the ring");
  check_uring(io_uring_register_files_sparse(&ring_, static_cast<unsigned>(connections_.size())),
              "register direct descriptors");

  io_uring_buf_reg registration{};
  registration.ring_addr = reinterpret_cast<std::uintptr_t>(buffer_ring());
  registration.ring_entries = buffer_count;
  registration.bgid = buffer_group;
  check_uring(io_uring_register_buf_ring(&ring_, &registration, 0), "register the buffer ring");
  for (buffer_id id = 0; id < buffer_count; ++id) provide(id);
}

void uring_floor::run() {
  accept();
  std::array<io_uring_cqe*, 2 * ring_entries> completions{};
  for (;;) {
    const int submitted = io_uring_submit_and_wait(&ring_, 1);
    if (submitted != -EINTR) check_uring(submitted, "wait for completions");
    const unsigned count = io_uring_peek_batch_cqe(&ring_, completions.data(), completions.size());
    for (unsigned i = 0; i < count; ++i) complete(*completions[i]);
    io_uring_cq_advance(&ring_, count);
  }
}

void uring_floor::complete(const io_uring_cqe& completion) {
  const auto [kind, slot] = std::bit_cast<tag>(completion.user_data);
  switch (kind) {
    case operation::accept: return on_accepted(completion);
    case operation::receive: return on_received(slot, completion);
    case operation::send: return on_sent(slot);
    case operation::close: return check_uring(completion.res, "close");
  }
}

void uring_floor::on_accepted(const io_uring_cqe& completion) {
  if ((completion.flags & IORING_CQE_F_MORE) == 0) accept();
  if (completion.res == -ECONNABORTED) return;
  check_uring(completion.res, "accept");
  const auto slot = static_cast<unsigned>(completion.res);
  connections_[slot] = {};
  receive(slot);
}

void uring_floor::on_received(unsigned slot, const io_uring_cqe& completion) {
  connection& client = connections_[slot];
  if (completion.res == -ENOBUFS) {
    starved_.push_back(slot);
    return;
  }
  if (completion.res <= 0) {
    client.input_ended = true;
    if (client.first == no_buffer) close(slot);
    return;
  }

  const auto id = static_cast<buffer_id>(completion.flags >> IORING_CQE_BUFFER_SHIFT);
  queued_[id] = {.size = static_cast<unsigned>(completion.res)};
  if (client.first == no_buffer) {
    client.first = id;
    send_first(slot);
  } else {
    queued_[client.last].next = id;
  }
  client.last = id;
  if ((completion.flags & IORING_CQE_F_MORE) == 0) receive(slot);
}

// A failed send needs no handling of its own: the socket is broken, so its receive ends too.
void uring_floor::on_sent(unsigned slot) {
  connection& client = connections_[slot];
  provide(std::exchange(client.first, queued_[client.first].next));
  if (client.first != no_buffer) {
    send_first(slot);
  } else if (client.input_ended) {
    close(slot);
  }

  for (const unsigned starved : starved_) receive(starved);
  starved_.clear();
}

void uring_floor::accept() {
  io_uring_sqe* entry = next_entry();
  io_uring_prep_multishot_accept_direct(entry, listener_, nullptr, nullptr, 0);
  label(entry, {operation::accept, 0}, 0);
}

void uring_floor::receive(unsigned slot) {
  io_uring_sqe* entry = next_entry();
  io_uring_prep_recv_multishot(entry, static_cast<int>(slot), nullptr, 0, 0);
  entry->buf_group = buffer_group;
  label(entry, {operation::receive, slot}, IOSQE_FIXED_FILE | IOSQE_BUFFER_SELECT);
}

void uring_floor::send_first(unsigned slot) {
  const buffer_id id = connections_[slot].first;
  io_uring_sqe* entry = next_entry();
  // MSG_WAITALL has the kernel finish a short send itself.
  io_uring_prep_send(entry, static_cast<int>(slot), data_of(id), queued_[id].size,
                     MSG_WAITALL | MSG_NOSIGNAL);
  label(entry, {operation::send, slot}, IOSQE_FIXED_FILE);
}

void uring_floor::close(unsigned slot) {
  io_uring_sqe* entry = next_entry();
  io_uring_prep_close_direct(entry, slot);
  label(entry, {operation::close, slot}, IOSQE_CQE_SKIP_SUCCESS);
}

io_uring_sqe* uring_floor::next_entry() {
  if (io_uring_sq_space_left(&ring_) == 0) check_uring(io_uring_submit(&ring_), "submit");
  return io_uring_get_sqe(&ring_);
}

void uring_floor::label(io_uring_sqe* entry, tag purpose, unsigned flags) {
  io_uring_sqe_set_data64(entry, std::bit_cast<std::uint64_t>(purpose));
  io_uring_sqe_set_flags(entry, flags);
}

void uring_floor::provide(buffer_id id) {
  io_uring_buf_ring_add(buffer_ring(), data_of(id), buffer_size, id, io_uring_buf_ring_mask(buffer_count), 0);
  io_uring_buf_ring_advance(buffer_ring(), 1);
}

}  // namespace bench
