#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>

namespace sluice {

namespace detail {
std::size_t new_local_slot() noexcept;
void* local_value(std::size_t slot) noexcept;
void set_local_value(std::size_t slot, std::shared_ptr<void> value);
}  // namespace detail

/// One `T` for each loop, made there on first use and destroyed there when the loop ends. Only loops may use
/// it.
template <class T>
class loop_local {
 public:
  loop_local() : loop_local([] { return T(); }) {}

  /// Each loop calls `make` once, and several may do so at the same time.
  explicit loop_local(std::function<T()> make) : make_(std::move(make)) {}

  T& operator*() const {
    if (void* value = detail::local_value(slot_)) [[likely]] {
      return *static_cast<T*>(value);
    }
    const std::shared_ptr<T> made(new T(make_()));  // Not `make_shared`, so that `T` need not be movable.
    detail::set_local_value(slot_, made);
    return *made;
  }
  T* operator->() const { return std::addressof(**this); }

 private:
  std::size_t slot_ = detail::new_local_slot();
  std::function<T()> make_;
};

/// The calling loop's `T`, for state that belongs to no object. Unlike a `static loop_local`, it can be used
/// while the program exits.
template <class T>
T& loop_singleton() {
  static const auto& all = *new loop_local<T>;
  return *all;
}

}  // namespace sluice
