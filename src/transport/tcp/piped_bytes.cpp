#include "transport/tcp/piped_bytes.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <vector>

#include <sluice/loop/loop_local.hpp>

#include "base/sigpipe.hpp"
#include "loop/loop_core.hpp"

namespace sluice::detail {
namespace {

constexpr unsigned splice_flags = SPLICE_F_NONBLOCK;

struct spare_pipes {
  static constexpr std::size_t most = 16;

  std::vector<piped_bytes::ends> empty;
  timer closing;
};

spare_pipes& spares() { return loop_singleton<spare_pipes>(); }

}  // namespace

system_result<piped_bytes> piped_bytes::make() {
  if (std::vector<ends>& kept = spares().empty; !kept.empty()) {
    piped_bytes reused(std::move(kept.back()));
    kept.pop_back();
    return reused;
  }
  std::array<int, 2> numbers{};
  if (const auto made = system_call(pipe2, numbers.data(), O_CLOEXEC | O_NONBLOCK); !made)
    return std::unexpected(made.error());
  (void)system_call(fcntl, numbers[1], F_SETPIPE_SZ, int{capacity});  // A smaller one works too.
  return piped_bytes({.out = descriptor(numbers[0]), .in = descriptor(numbers[1])});
}

piped_bytes::~piped_bytes() {
  loop_core* const loop = loop_core::running();
  if (!pipe_.out || size_ != 0 || loop == nullptr || !loop->takes_work()) return;
  spare_pipes& kept = spares();
  if (kept.empty.size() < spare_pipes::most) kept.empty.push_back(std::move(pipe_));
  if (!kept.closing.is_pending())
    kept.closing = loop->schedule(loop->options().trim_interval, [&kept] { kept.empty.clear(); });
}

system_result<std::size_t> piped_bytes::fill_from(int socket) {
  const auto moved = system_call(splice, socket, nullptr, pipe_.in.get(), nullptr, capacity, splice_flags);
  if (!moved) return std::unexpected(moved.error());
  return size_ = static_cast<std::size_t>(*moved);
}

system_result<std::size_t> piped_bytes::drain_to(int socket) {
  const system_result<std::size_t> moved = send_without_sigpipe(size_, [&] {
    return system_call(splice, pipe_.out.get(), nullptr, socket, nullptr, size_, splice_flags);
  });
  size_ -= moved.value_or(0);
  return moved;
}

}  // namespace sluice::detail
