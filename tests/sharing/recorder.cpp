// This file is not instrumented, but the linker may give it an instrumented copy of any inline function. So a
// hook uses only built-ins until it has marked its thread as busy.

#include "sharing/recorder.hpp"

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>

#include <algorithm>
#include <cstring>
#include <list>
#include <map>
#include <mutex>
#include <unordered_map>
#include <utility>

namespace sluice::test {
namespace {

constexpr std::size_t line_size = 64;
constexpr std::size_t deepest_stack = 1024;

enum class use : std::uint8_t { read, write, synchronise };

struct line_use {
  bool is_written = false;
  call_stack first = {};  ///< Of the first write, or else of the first read.
};

struct thread_record {
  std::mutex mutex;
  std::unordered_map<std::uintptr_t, line_use> lines;
};

struct line_history {
  const thread_record* last_user = nullptr;
  std::size_t handovers = 0;
};

std::mutex records_mutex;
std::list<thread_record> records;
std::mutex histories_mutex;
std::unordered_map<std::uintptr_t, line_history> histories;
constinit bool is_recording = false;

/// Null on a thread that is not watched, and while a hook is busy.
constinit thread_local thread_record* own_record = nullptr;
constinit thread_local const void* callers[deepest_stack];  // NOLINT(modernize-avoid-c-arrays)
constinit thread_local std::size_t depth = 0;

// As on a machine with a core for each loop, no two threads get the same arena.
[[maybe_unused]] const int has_arenas = mallopt(M_ARENA_MAX, 256);

void add(line_use& line, use how, const void* code) {
  if (line.first[0] == nullptr || (how != use::read && !line.is_written)) {
    line.first = {code};
    for (std::size_t i = 1; i < line.first.size() && i <= depth; ++i)
      line.first[i] = callers[(depth - i) % deepest_stack];
  }
  line.is_written |= how != use::read;
}

void take_over(std::uintptr_t line, const thread_record* user) {
  const std::scoped_lock lock(histories_mutex);
  line_history& history = histories[line];
  const thread_record* const before = std::exchange(history.last_user, user);
  if (before != nullptr && before != user) ++history.handovers;
}

/// It is inlined, so that the return address is the hook's.
[[gnu::always_inline]] inline void note(const volatile void* memory, std::size_t size, use how) {
  thread_record* const record = own_record;
  if (record == nullptr || size == 0 || !__atomic_load_n(&is_recording, __ATOMIC_RELAXED)) return;
  own_record = nullptr;
  const auto start = reinterpret_cast<std::uintptr_t>(memory);
  if (how == use::synchronise) take_over(start / line_size, record);
  {
    const std::scoped_lock lock(record->mutex);
    for (std::uintptr_t line = start / line_size; line <= (start + size - 1) / line_size; ++line)
      add(record->lines[line], how, __builtin_return_address(0));
  }
  own_record = record;
}

}  // namespace

void watch_this_thread() {
  const std::scoped_lock lock(records_mutex);
  own_record = &records.emplace_back();
}

void start_recording() {
  const std::scoped_lock lock(records_mutex, histories_mutex);
  histories.clear();
  for (thread_record& each : records) {
    const std::scoped_lock own_lock(each.mutex);
    each.lines.clear();
  }
  __atomic_store_n(&is_recording, true, __ATOMIC_SEQ_CST);
}

recording stop_recording() {
  __atomic_store_n(&is_recording, false, __ATOMIC_SEQ_CST);
  recording found;
  std::map<std::uintptr_t, std::vector<line_use>> users;
  const std::scoped_lock lock(records_mutex, histories_mutex);
  for (thread_record& each : records) {
    const std::scoped_lock own_lock(each.mutex);
    found.threads += each.lines.empty() ? 0U : 1U;
    for (const auto& [line, used] : each.lines) users[line].push_back(used);
  }
  for (auto& [line, uses] : users) {
    std::ranges::partition(uses, &line_use::is_written);
    if (uses.size() == 1 || !uses.front().is_written) continue;
    found.shared.emplace_back(uses.size(), histories[line].handovers, uses.front().first, uses.back().first);
  }
  return found;
}

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-non-const-parameter)
// NOLINTBEGIN(misc-use-internal-linkage)
extern "C" {

/// No address is used twice, so a line that two threads touch is never one that has only changed owners.
void free(void* /*memory*/) noexcept {}

#define SLUICE_LOCK_HOOK(name, type)                                                    \
  int name(type* lock) noexcept {                                                       \
    static const auto real = reinterpret_cast<int (*)(type*)>(dlsym(RTLD_NEXT, #name)); \
    note(lock, 1, use::synchronise);                                                    \
    return real(lock);                                                                  \
  }
SLUICE_LOCK_HOOK(pthread_mutex_lock, pthread_mutex_t)
SLUICE_LOCK_HOOK(pthread_mutex_trylock, pthread_mutex_t)
SLUICE_LOCK_HOOK(pthread_rwlock_rdlock, pthread_rwlock_t)
SLUICE_LOCK_HOOK(pthread_rwlock_wrlock, pthread_rwlock_t)

void __tsan_init() {}
void __tsan_func_entry(const void* caller) { callers[depth++ % deepest_stack] = caller; }
void __tsan_func_exit() { --depth; }
void __tsan_vptr_read(void* slot) { note(slot, sizeof slot, use::read); }
void __tsan_vptr_update(void* slot, void* /*table*/) { note(slot, sizeof slot, use::write); }

void* __tsan_memset(void* to, int byte, std::size_t size) {
  note(to, size, use::write);
  return std::memset(to, byte, size);
}

void* __tsan_memmove(void* to, const void* from, std::size_t size) {
  note(from, size, use::read);
  note(to, size, use::write);
  return std::memmove(to, from, size);
}

[[gnu::alias("__tsan_memmove")]] void* __tsan_memcpy(void* to, const void* from, std::size_t size);

#define SLUICE_ACCESS_HOOKS(size)                                                   \
  void __tsan_read##size(void* memory) { note(memory, size, use::read); }           \
  void __tsan_write##size(void* memory) { note(memory, size, use::write); }         \
  void __tsan_unaligned_read##size(void* memory) { note(memory, size, use::read); } \
  void __tsan_unaligned_write##size(void* memory) { note(memory, size, use::write); }
SLUICE_ACCESS_HOOKS(1)
SLUICE_ACCESS_HOOKS(2)
SLUICE_ACCESS_HOOKS(4)
SLUICE_ACCESS_HOOKS(8)
SLUICE_ACCESS_HOOKS(16)

// These leave out the last parameters, the memory orders, and use the strongest.
#define SLUICE_UPDATE_HOOK(bits, name, built_in)                                                           \
  std::uint##bits##_t __tsan_atomic##bits##_##name(std::uint##bits##_t* word, std::uint##bits##_t value) { \
    note(word, sizeof value, use::synchronise);                                                            \
    return built_in(word, value, __ATOMIC_SEQ_CST);                                                        \
  }
#define SLUICE_ATOMIC_HOOKS(bits)                                                           \
  SLUICE_UPDATE_HOOK(bits, store, __atomic_exchange_n)                                      \
  SLUICE_UPDATE_HOOK(bits, exchange, __atomic_exchange_n)                                   \
  SLUICE_UPDATE_HOOK(bits, fetch_add, __atomic_fetch_add)                                   \
  SLUICE_UPDATE_HOOK(bits, fetch_sub, __atomic_fetch_sub)                                   \
  SLUICE_UPDATE_HOOK(bits, fetch_and, __atomic_fetch_and)                                   \
  SLUICE_UPDATE_HOOK(bits, fetch_or, __atomic_fetch_or)                                     \
  SLUICE_UPDATE_HOOK(bits, fetch_xor, __atomic_fetch_xor)                                   \
  std::uint##bits##_t __tsan_atomic##bits##_load(const std::uint##bits##_t* word) {         \
    note(word, sizeof *word, use::read);                                                    \
    return __atomic_load_n(word, __ATOMIC_SEQ_CST);                                         \
  }                                                                                         \
  std::uint##bits##_t __tsan_atomic##bits##_compare_exchange_val(                           \
      std::uint##bits##_t* word, std::uint##bits##_t expected, std::uint##bits##_t value) { \
    note(word, sizeof value, use::synchronise);                                             \
    return __sync_val_compare_and_swap(word, expected, value);                              \
  }
SLUICE_ATOMIC_HOOKS(8)
SLUICE_ATOMIC_HOOKS(16)
SLUICE_ATOMIC_HOOKS(32)
SLUICE_ATOMIC_HOOKS(64)

void __tsan_atomic_thread_fence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence() {}
}
// NOLINTEND(misc-use-internal-linkage)
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-non-const-parameter)
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming)

}  // namespace sluice::test
