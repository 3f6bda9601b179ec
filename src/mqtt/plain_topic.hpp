#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "mqtt/fields.hpp"

namespace sluice::mqtt::detail {

/// A top bit is set if one of these bytes is NUL, a wildcard or not ASCII.
template <class Word>
[[gnu::always_inline]] inline Word odd_bytes_at(const char* at) noexcept {
  constexpr Word ones = static_cast<Word>(~Word{}) / 0xff;
  Word word = 0;
  std::memcpy(&word, at, sizeof word);
  const Word off_wildcards = (word | (ones * ('#' ^ '+'))) ^ (ones * '+');  // The two differ in one bit.
  return static_cast<Word>((word | (word - ones) | (off_wildcards - ones)) & (ones * 0x80));
}

/// Whether it is a topic name in ASCII, which takes a few instructions for each eight bytes to find out.
[[gnu::always_inline]] inline bool is_plain_topic(std::string_view topic) noexcept {
  if (topic.empty() || topic.size() > longest_field) return false;
  std::uint64_t odd = 0;
  if (topic.size() < sizeof odd) {
    for (const char& each : topic) odd |= odd_bytes_at<std::uint8_t>(&each);
    return odd == 0;
  }
  const char* const last = topic.data() + topic.size() - sizeof odd;
  for (const char* at = topic.data(); at < last; at += sizeof odd) odd |= odd_bytes_at<std::uint64_t>(at);
  return (odd | odd_bytes_at<std::uint64_t>(last)) == 0;
}

}  // namespace sluice::mqtt::detail
