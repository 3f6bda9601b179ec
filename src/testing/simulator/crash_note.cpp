#include "testing/simulator/crash_note.hpp"

#include <unistd.h>

#include <array>
#include <csignal>
#include <mutex>
#include <utility>

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] void __sanitizer_set_death_callback(void (*callback)());

namespace sluice::detail {
namespace {

constinit thread_local const std::string* current_note = nullptr;
std::array<struct sigaction, NSIG> earlier_actions;

void print_note() {
  if (const std::string* note = std::exchange(current_note, nullptr)) {
    [[maybe_unused]] const auto written = write(STDERR_FILENO, note->data(), note->size());
  }
}

/// Then the earlier action gets the signal: a fault comes again by itself, and one that was sent does not.
void on_crash(int number, siginfo_t* info, void* /*context*/) {
  print_note();
  sigaction(number, &earlier_actions[static_cast<std::size_t>(number)], nullptr);
  if (info->si_code <= 0) (void)raise(number);
}

void catch_crashes() {
  struct sigaction action{};
  action.sa_sigaction = on_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int number : {SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
    sigaction(number, &action, &earlier_actions[static_cast<std::size_t>(number)]);
  }
  if (__sanitizer_set_death_callback != nullptr) __sanitizer_set_death_callback(print_note);
}

}  // namespace

crash_note::crash_note(std::string text) : text_(std::move(text)) {
  static constinit std::once_flag installed;
  std::call_once(installed, catch_crashes);
  current_note = &text_;
}

crash_note::~crash_note() { current_note = nullptr; }

}  // namespace sluice::detail
