#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include <sluice/channel/context.hpp>
#include <sluice/compression/compressor.hpp>

namespace sluice::http::detail {

/// More than this is compressed a piece at a time, so that the loop's other channels need not wait.
inline constexpr std::size_t most_compressed_at_once = std::size_t{256} << 10;

/// One body's stream. It holds the body to its declared length, which the codec no longer sees.
class compressed_body {
 public:
  compressed_body(compression::compressor packer, std::optional<std::uint64_t> length) noexcept
      : compressor_(std::move(packer)), length_(length) {}

  /// Gives all that a client needs to read the input so far. That is something, unless there is no input.
  chain compress(const chain& input, bool is_last);

 private:
  compression::compressor compressor_;
  std::optional<std::uint64_t> length_;
  std::uint64_t taken_ = 0;
};

/// Writes the pieces of a channel's streamed bodies, compressed.
///
/// A source becomes one that compresses as it is read, which happens later. What follows it in the same body
/// must pass the compressor after it, and so goes as such a source too.
class compressing_output : public std::enable_shared_from_this<compressing_output> {
 public:
  explicit compressing_output(context& ctx) noexcept : ctx_(&ctx) {}

  bool is_open() const noexcept { return body_ != nullptr; }

  void begin(compressed_body body);
  void write(chain piece);
  void write(source piece);
  void flush();
  void end();

  /// The handler is gone. Sources that are on their way stay good.
  void detach() noexcept;

 private:
  void emit(bool is_last);
  void write_lazily(source input, bool is_last);
  source counted_until_read(chain data);
  void recount();

  context* ctx_;
  std::shared_ptr<compressed_body> body_;
  chain held_;                  // The writes of this turn.
  std::size_t in_sources_ = 0;  // A channel does not know how much memory a source holds.
  bool is_lazy_ = false;
};

}  // namespace sluice::http::detail
