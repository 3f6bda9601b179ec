#pragma once

// Internal: the words that a command can be made of, and their encoding.

#include <array>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <iterator>
#include <string_view>
#include <utility>

#include <sluice/redis/value.hpp>

namespace sluice::redis::detail {

template <class T>
concept word = std::convertible_to<const T&, std::string_view> || std::derived_from<T, readable> ||
               whole_number<T> || std::floating_point<T>;

/// A range of bytes is left out, because it would become a number for each byte.
template <class T>
concept words = word<T> || requires(const T& range) {
  requires word<std::remove_cvref_t<decltype(*std::begin(range))>>;
  requires sizeof(*std::begin(range)) > 1;
};

/// An array of bulk strings that is known to be in order.
struct encoded_command {
  bytes wire;
};

class command_builder {
 public:
  template <words... Words>
  static encoded_command build(const Words&... all) {
    command_builder made;
    (made.add(all), ...);
    return std::move(made).finish();
  }

  template <words Words>
  void add(const Words& some) {
    if constexpr (std::convertible_to<const Words&, std::string_view>) {
      add_text(some);
    } else if constexpr (std::derived_from<Words, readable>) {
      add_text(some.view());
    } else if constexpr (word<Words>) {
      std::array<char, 48> digits{};
      add_text({digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), some).ptr});
    } else {
      for (const auto& each : some) add(each);
    }
  }

  encoded_command finish() &&;

 private:
  void add_text(std::string_view text);

  buffer wire_;
  std::size_t count_ = 0;
};

}  // namespace sluice::redis::detail
