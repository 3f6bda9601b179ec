#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>

namespace sluice::test {

/// Choices that one seed repeats on every standard library.
class seeded_random {
 public:
  explicit seeded_random(std::uint64_t seed) : engine_(seed) {}

  /// From 0 to `most`, both included.
  std::size_t up_to(std::size_t most) { return engine_() % (most + 1); }

  /// Has only three letters, so that searches meet many partial matches.
  std::string text(std::size_t longest) {
    std::string made(up_to(longest), '\0');
    for (char& letter : made) letter = "abc"[up_to(2)];
    return made;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace sluice::test
