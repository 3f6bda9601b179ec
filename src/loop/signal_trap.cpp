#include <sluice/loop/signal_trap.hpp>

#include <sys/eventfd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

#include "base/system_call.hpp"

namespace sluice {
namespace {

constexpr std::array stop_signals{SIGINT, SIGTERM};

/// Never closed, because a handler on another thread could be about to write to it.
constinit std::atomic<int> caught_event = -1;

constinit std::mutex traps_mutex;
constinit std::size_t trap_count = 0;
std::array<struct sigaction, stop_signals.size()> earlier_actions;

void restore_actions() {
  for (std::size_t i = 0; i < stop_signals.size(); ++i)
    sigaction(stop_signals[i], &earlier_actions[i], nullptr);
}

void on_signal(int /*number*/) {
  const int saved = errno;
  restore_actions();  // So that a second signal ends the process.
  eventfd_write(caught_event.load(), 1);
  errno = saved;
}

}  // namespace

signal_trap::signal_trap() {
  const std::scoped_lock lock(traps_mutex);
  if (caught_event < 0) {
    caught_event =
        detail::value_or_throw(detail::system_call(eventfd, 0U, EFD_CLOEXEC | EFD_NONBLOCK), "trap signals");
  }
  descriptor_ = caught_event;
  if (trap_count++ != 0) return;

  eventfd_t earlier_signals = 0;
  eventfd_read(descriptor_, &earlier_signals);
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < stop_signals.size(); ++i)
    sigaction(stop_signals[i], nullptr, &earlier_actions[i]);
  for (const int number : stop_signals) sigaction(number, &action, nullptr);
}

signal_trap::~signal_trap() {
  const std::scoped_lock lock(traps_mutex);
  if (--trap_count == 0) restore_actions();
}

}  // namespace sluice
