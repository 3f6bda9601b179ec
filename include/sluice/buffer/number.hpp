#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace sluice {

/// What buffers read and write in either byte order: integers, `float` and `double`.
template <class T>
concept number = (std::integral<T> || std::floating_point<T>) && !std::same_as<T, bool> && sizeof(T) <= 8;

namespace detail {

template <std::size_t Size>
using unsigned_of_size =
    std::conditional_t<Size == 1, std::uint8_t,
                       std::conditional_t<Size == 2, std::uint16_t,
                                          std::conditional_t<Size == 4, std::uint32_t, std::uint64_t>>>;

}  // namespace detail

/// The number whose bytes start at `from`, which need not be aligned. No bound is checked.
template <number T>
T load_number(const char* from, std::endian order) noexcept {
  detail::unsigned_of_size<sizeof(T)> bits = 0;
  std::memcpy(&bits, from, sizeof bits);
  return std::bit_cast<T>(order == std::endian::native ? bits : std::byteswap(bits));
}

/// The inverse of `load_number`.
template <number T>
void store_number(char* to, T value, std::endian order) noexcept {
  auto bits = std::bit_cast<detail::unsigned_of_size<sizeof(T)>>(value);
  if (order != std::endian::native) bits = std::byteswap(bits);
  std::memcpy(to, &bits, sizeof bits);
}

namespace detail {

/// For any width up to 8, such as the 3 that no C++ type has.
inline std::uint64_t load_unsigned(const char* from, std::size_t width, std::endian order) noexcept {
  if (width == 4) return load_number<std::uint32_t>(from, order);
  if (width == 2) return load_number<std::uint16_t>(from, order);
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < width; ++i) {
    value = (value << 8) | static_cast<unsigned char>(from[order == std::endian::big ? i : width - 1 - i]);
  }
  return value;
}

[[gnu::always_inline]] inline void store_unsigned(char* to, std::uint64_t value, std::size_t width,
                                                  std::endian order) noexcept {
  if (width == 4) return store_number(to, static_cast<std::uint32_t>(value), order);
  if (width == 2) return store_number(to, static_cast<std::uint16_t>(value), order);
  for (std::size_t i = 0; i < width; ++i, value >>= 8) {
    to[order == std::endian::big ? width - 1 - i : i] = static_cast<char>(value);
  }
}

constexpr bool fits_width(std::uint64_t value, std::size_t width) noexcept {
  return width >= 8 || value >> (8 * width) == 0;
}

}  // namespace detail
}  // namespace sluice
