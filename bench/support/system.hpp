#pragma once

#include <concepts>
#include <cstddef>
#include <utility>

namespace bench {

/// Throws `std::system_error` for `errno`, saying what was being done.
[[noreturn]] void throw_errno(const char* action);

/// Passes on the result of a system call, or throws if the call failed.
template <std::signed_integral Result>
Result check(Result result, const char* action) {
  if (result < 0) throw_errno(action);
  return result;
}

/// Lets this process open as many descriptors as its hard limit allows, and returns that number.
std::size_t raise_descriptor_limit();

/// Owns a file descriptor.
class descriptor {
 public:
  explicit descriptor(int number) noexcept : number_(number) {}
  descriptor(descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  descriptor& operator=(descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~descriptor();

  int get() const noexcept { return number_; }

 private:
  int number_;
};

}  // namespace bench
