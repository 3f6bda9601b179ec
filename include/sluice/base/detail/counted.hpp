#pragma once

#include <utility>

namespace sluice::detail {

/// A one-word shared pointer. `T` may be incomplete: `retain(T&)` and `release(T&)` do the counting.
template <class T>
class counted {
 public:
  counted() noexcept = default;
  explicit counted(T& target) noexcept : target_(&target) { retain(target); }
  counted(const counted& other) noexcept : target_(other.target_) {
    if (target_ != nullptr) retain(*target_);
  }
  counted(counted&& other) noexcept : target_(std::exchange(other.target_, nullptr)) {}
  counted& operator=(counted other) noexcept {
    std::swap(target_, other.target_);
    return *this;
  }
  [[gnu::always_inline]] ~counted() {
    if (target_ != nullptr) release(*target_);
  }

  /// Takes over a reference that is already counted.
  static counted adopt(T* target) noexcept {
    counted adopted;
    adopted.target_ = target;
    return adopted;
  }

  /// Gives up the reference without ending it.
  [[nodiscard]] T* detach() noexcept { return std::exchange(target_, nullptr); }

  explicit operator bool() const noexcept { return target_ != nullptr; }
  T* get() const noexcept { return target_; }
  T& operator*() const noexcept { return *target_; }
  T* operator->() const noexcept { return target_; }
  bool operator==(const counted&) const = default;

 private:
  T* target_ = nullptr;
};

}  // namespace sluice::detail
