#pragma once

#include <utility>

namespace sluice {

/// Owns a file descriptor and closes it.
class descriptor {
 public:
  descriptor() noexcept = default;
  explicit descriptor(int number) noexcept : number_(number) {}
  descriptor(descriptor&& other) noexcept : number_(other.release()) {}
  descriptor& operator=(descriptor&& other) noexcept {
    descriptor(std::move(other)).swap(*this);
    return *this;
  }
  ~descriptor() {
    if (*this) close();
  }

  explicit operator bool() const noexcept { return number_ >= 0; }
  int get() const noexcept { return number_; }

  /// Gives up ownership without closing.
  [[nodiscard]] int release() noexcept { return std::exchange(number_, -1); }
  void swap(descriptor& other) noexcept { std::swap(number_, other.number_); }

 private:
  void close() const noexcept;

  int number_ = -1;
};

}  // namespace sluice
