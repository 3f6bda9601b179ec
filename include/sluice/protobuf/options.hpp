#pragma once

#include <cstddef>

#include <sluice/codec/decoder.hpp>

namespace sluice::protobuf {

/// The most that the format allows a message, in either direction.
inline constexpr std::size_t longest_message = (std::size_t{1} << 31) - 1;

/// The limits of what is read.
struct options {
  /// Of one message, in bytes and without its length.
  std::size_t max_length = default_frame_limit;

  /// How many messages may lie one within another, inside the outermost.
  std::size_t max_depth = 64;
};

}  // namespace sluice::protobuf
