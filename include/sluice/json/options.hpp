#pragma once

#include <cstddef>
#include <cstdint>

#include <sluice/codec/decoder.hpp>

namespace sluice::json {

/// How written values are set apart. Each is followed by LF.
enum class layout : std::uint8_t {
  lines,    ///< By nothing more. With compact values, that is newline-delimited JSON.
  records,  ///< By a record separator before each, as in RFC 7464.
  array,    ///< As the elements of one array, which ends when the output ends cleanly.
};

/// For a `codec`, or either of its halves.
struct options {
  /// Of a value that is read, in bytes.
  std::size_t max_length = default_frame_limit;

  /// How many objects and arrays may lie one within another in a value that is read.
  std::size_t max_depth = 64;

  /// Whether the input is one array of any length, and its elements are the values.
  bool unwrap_array = false;

  layout write_as = layout::lines;
};

}  // namespace sluice::json
