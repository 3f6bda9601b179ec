#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include <sluice/buffer/buffer.hpp>
#include <sluice/buffer/chain.hpp>
#include <sluice/compression/format.hpp>

namespace sluice::compression {

namespace detail {
class compressing_backend;
enum class goal : std::uint8_t;
}  // namespace detail

/// For a `compressor`. What is unset has the format's default.
///
/// | Format              | `level`  | Default | `window_bits` | Default            |
/// |---------------------|----------|---------|---------------|--------------------|
/// | gzip, zlib, deflate | 0 to 9   | 6       | 9 to 15       | 15                 |
/// | zstd                | -7 to 19 | 3       | 10 to 30      | 19 to 23, by level |
/// | brotli              | 0 to 11  | 5       | 10 to 24      | 22                 |
struct compressor_options {
  /// Higher is smaller and slower.
  std::optional<int> level = {};

  /// The output refers back at most 2^`window_bits` bytes. Less needs less memory on both sides. Brotli's
  /// levels 0 and 1 use at least 18.
  std::optional<int> window_bits = {};
};

/// Compresses a stream. It knows no I/O, and holds no library state until it is used.
///
///     chain out;
///     packer.compress("hello", out);
///     packer.finish(out);
///
/// Output is appended to `out` in pooled pieces. It throws only for lack of memory.
class compressor {
 public:
  /// Throws `std::errc::invalid_argument` if an option is outside the format's range.
  explicit compressor(format kind, const compressor_options& options = {});
  compressor(compressor&& other) noexcept;
  compressor& operator=(compressor&& other) noexcept;
  ~compressor();

  /// Takes all of `input`. Some or all of its output may be held back until `flush` or `finish`.
  void compress(std::string_view input, chain& out);
  void compress(const chain& input, chain& out);

  /// Emits all that is needed to decompress the input so far. The stream goes on, and keeps its window.
  /// With gzip, zlib and deflate the output always ends with 00 00 FF FF, also if there was no input.
  void flush(chain& out);

  /// Ends the stream. Later input starts another.
  void finish(chain& out) { finish({}, out); }

  /// The same behind some last input. If that is all of the stream, zstd fits its tables to the size.
  void finish(std::string_view last, chain& out);

  /// Drops the stream and what is held back of it, but keeps the library's memory for the next.
  void reset();

  /// As `reset`, and frees that memory.
  void release() noexcept;

 private:
  void run(std::string_view input, detail::goal wanted, chain& out);
  void emit(chain& out);

  format format_;
  compressor_options options_;
  std::unique_ptr<detail::compressing_backend> backend_;
  buffer piece_;
};

}  // namespace sluice::compression
