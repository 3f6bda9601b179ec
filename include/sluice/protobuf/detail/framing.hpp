#pragma once

// Internal: the length before each message, which the typed codec and the framer have in common.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include <sluice/codec/decoder.hpp>
#include <sluice/codec/varint.hpp>
#include <sluice/protobuf/detail/generated_calls.hpp>

namespace sluice::protobuf::detail {

inline constexpr std::size_t longest_prefix = 5;

void write_frame(context& ctx, chain&& body);
char* frame_in_place(std::string_view body, char* out) noexcept;

/// Finds frames, and skips those that are too long.
class frame_finder {
 public:
  explicit frame_finder(const options& limits) noexcept
      : max_length_(std::min(limits.max_length, longest_message)) {}

  /// Nothing unless a whole frame within the limit comes next.
  std::optional<frame_place> place(std::string_view input) const noexcept;

  /// For input in which `place` has found nothing. It consumes a frame that is too long.
  std::optional<error> refuse(bytes& input);

  /// Of the frame that `input` starts with.
  static std::size_t size_of(std::string_view input) noexcept {
    const auto [length, size] = peek_varint(input, longest_prefix);
    return size + length;
  }

  void reset() noexcept { left_to_skip_ = 0; }

 private:
  std::size_t max_length_;
  std::uint64_t left_to_skip_ = 0;
};

/// A small message goes by way of the stack, from where it is copied straight into the channel's queue.
template <bool WithPrefix, class Message>
void write_message(context& ctx, const Message& message) {
  const std::size_t size = measure(message);
  const auto fill = [&](char* out) {
    char* const body = WithPrefix ? put_varint(out, size) : out;
    write_measured(message, body);
    return static_cast<std::size_t>(body - out) + size;
  };
  if (std::array<char, 512> small; longest_prefix + size <= small.size()) {
    return ctx.write(std::string_view(small.data(), fill(small.data())));
  }
  buffer large(longest_prefix + size);
  large.commit(fill(large.prepare(0).data()));
  ctx.write(std::move(large));
}

}  // namespace sluice::protobuf::detail
