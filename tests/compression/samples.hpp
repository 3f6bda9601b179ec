#pragma once

#include <gtest/gtest.h>

#include <array>
#include <string>
#include <string_view>

#include <sluice/compression.hpp>

#include "support/seeded_random.hpp"

namespace sluice::test {

inline constexpr std::array all_formats{compression::format::gzip, compression::format::zlib,
                                        compression::format::deflate, compression::format::zstd,
                                        compression::format::brotli};

inline constexpr std::array one_format_of_each_library{compression::format::gzip, compression::format::zstd,
                                                       compression::format::brotli};

using format_test = ::testing::TestWithParam<compression::format>;

inline std::string format_name(const ::testing::TestParamInfo<compression::format>& info) {
  return std::string(to_string(info.param));
}

/// Does not compress.
inline std::string noise(std::size_t size, std::uint64_t seed = 1) {
  seeded_random random(seed);
  std::string made(size, '\0');
  for (char& byte : made) byte = static_cast<char>(random.up_to(255));
  return made;
}

/// Compresses about as well as text.
inline std::string prose(std::size_t size) {
  seeded_random random(size);
  std::string made;
  while (made.size() < size) made += "line " + std::to_string(random.up_to(9999)) + " of the sample\n";
  made.resize(size);
  return made;
}

inline std::string packed(compression::format kind, std::string_view text,
                          const compression::compressor_options& options = {}) {
  compression::compressor packer(kind, options);
  chain out;
  packer.compress(text, out);
  packer.finish(out);
  return out.to_string();
}

/// All that `input` gives now.
inline result<std::string> drained(compression::decompressor& unpacker, std::string_view input) {
  for (std::string text;;) {
    const result<bytes> piece = unpacker.decompress(input);
    if (!piece) return std::unexpected(piece.error());
    if (piece->empty()) return text;
    EXPECT_LE(piece->size(), compression::max_piece_size);
    text += piece->view();
  }
}

inline result<std::string> if_finished(const compression::decompressor& unpacker, result<std::string> text) {
  if (const result<void> ended = unpacker.finish(); !ended) return std::unexpected(ended.error());
  return text;
}

/// A whole stream, which is fed `step` bytes at a time.
inline result<std::string> unpacked(compression::format kind, std::string_view stream,
                                    const compression::decompressor_options& options = {},
                                    std::size_t step = std::size_t{1} << 30) {
  compression::decompressor unpacker(kind, options);
  std::string text;
  for (std::size_t at = 0; at < stream.size(); at += step) {
    result<std::string> more = drained(unpacker, stream.substr(at, step));
    if (!more) return more;
    text += *more;
  }
  return if_finished(unpacker, std::move(text));
}

/// The code of its error, or none.
template <class T>
std::error_code code_of(const result<T>& outcome) {
  return outcome ? std::error_code() : outcome.error().code();
}

/// Compares without printing megabytes.
inline ::testing::AssertionResult gives(const result<std::string>& outcome, std::string_view expected) {
  if (!outcome) return ::testing::AssertionFailure() << outcome.error().message();
  if (*outcome == expected) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << outcome->size() << " bytes differ from the " << expected.size() << " expected";
}

}  // namespace sluice::test
