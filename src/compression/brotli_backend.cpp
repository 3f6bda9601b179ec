#include <brotli/decode.h>
#include <brotli/encode.h>

#include <optional>
#include <string>

#include "compression/backend.hpp"

namespace sluice::compression::detail {
namespace {

/// Calls `function` with the two cursors in the form that both halves of the library take.
template <class Function>
auto call_brotli(std::string_view& input, std::span<char>& room, Function function) {
  std::size_t input_left = input.size();
  std::size_t room_left = room.size();
  const auto* from = reinterpret_cast<const std::uint8_t*>(input.data());
  auto* to = reinterpret_cast<std::uint8_t*>(room.data());
  const auto outcome = function(&input_left, &from, &room_left, &to, nullptr);
  input.remove_prefix(input.size() - input_left);
  room = room.last(room_left);
  return outcome;
}

/// WBITS of RFC 7932, section 9.1. The library has no limit of its own to set.
int declared_window_bits(char first_byte) {
  const int bits = static_cast<unsigned char>(first_byte);
  if ((bits & 1) == 0) return 16;
  if (const int above = bits >> 1 & 7; above != 0) return 17 + above;
  const int below = bits >> 4 & 7;
  return below != 0 ? 8 + below : 17;
}

// The library cannot reset its state, so each stream makes its own.

class brotli_compressing final : public compressing_backend {
 public:
  brotli_compressing(format /*kind*/, const compressor_options& options)
      : level_(options.level.value_or(default_level)),
        window_bits_(options.window_bits.value_or(BROTLI_DEFAULT_WINDOW)) {}

  bool run(std::string_view& input, std::span<char>& room, goal wanted) override {
    if (!state_) start_stream();
    const BROTLI_BOOL went_well = call_brotli(input, room, [&](auto... cursors) {
      return BrotliEncoderCompressStream(state_->get(), operation_for(wanted), cursors...);
    });
    if (went_well == BROTLI_FALSE) throw std::bad_alloc();
    if (wanted == goal::finish) return BrotliEncoderIsFinished(state_->get()) == BROTLI_TRUE;
    return input.empty() && BrotliEncoderHasMoreOutput(state_->get()) == BROTLI_FALSE;
  }

  void reset() override { state_.reset(); }

 private:
  /// The library's own, 11, is meant for files that are compressed once, and would stall a loop.
  static constexpr int default_level = 5;

  static BrotliEncoderOperation operation_for(goal wanted) {
    if (wanted == goal::consume) return BROTLI_OPERATION_PROCESS;
    return wanted == goal::flush ? BROTLI_OPERATION_FLUSH : BROTLI_OPERATION_FINISH;
  }

  void start_stream() {
    state_.emplace(BrotliEncoderCreateInstance(nullptr, nullptr, nullptr));
    BrotliEncoderSetParameter(state_->get(), BROTLI_PARAM_QUALITY, static_cast<std::uint32_t>(level_));
    BrotliEncoderSetParameter(state_->get(), BROTLI_PARAM_LGWIN, static_cast<std::uint32_t>(window_bits_));
  }

  std::optional<owned<BrotliEncoderState, BrotliEncoderDestroyInstance>> state_;
  int level_;
  int window_bits_;
};

class brotli_decompressing final : public decompressing_backend {
 public:
  brotli_decompressing(format /*kind*/, const decompressor_options& options)
      : max_window_bits_(options.max_window_bits) {}

  result<place> run(std::string_view& input, std::span<char>& room) override {
    if (!state_) {
      if (declared_window_bits(input.front()) > max_window_bits_) {
        return std::unexpected(window_too_large(format::brotli, max_window_bits_));
      }
      // It refuses the large windows of the extended format unless it is told otherwise.
      state_.emplace(BrotliDecoderCreateInstance(nullptr, nullptr, nullptr));
    }
    const BrotliDecoderResult outcome = call_brotli(input, room, [&](auto... cursors) {
      return BrotliDecoderDecompressStream(state_->get(), cursors...);
    });
    if (outcome == BROTLI_DECODER_RESULT_ERROR) return std::unexpected(explain());
    return outcome == BROTLI_DECODER_RESULT_SUCCESS ? place::end : place::inside;
  }

  bool go_past_end() override { return false; }
  void reset() override { state_.reset(); }

 private:
  error explain() const {
    const BrotliDecoderErrorCode code = BrotliDecoderGetErrorCode(state_->get());
    if (code >= BROTLI_DECODER_ERROR_ALLOC_BLOCK_TYPE_TREES &&
        code <= BROTLI_DECODER_ERROR_ALLOC_CONTEXT_MODES) {
      throw std::bad_alloc();
    }
    return bad_input(format::brotli, errc::malformed,
                     "the stream is corrupt (" + std::string(BrotliDecoderErrorString(code)) + ")");
  }

  std::optional<owned<BrotliDecoderState, BrotliDecoderDestroyInstance>> state_;
  int max_window_bits_;
};

}  // namespace

constinit const library brotli_library{
    .levels = {BROTLI_MIN_QUALITY, BROTLI_MAX_QUALITY},
    .window_bits = {BROTLI_MIN_WINDOW_BITS, BROTLI_MAX_WINDOW_BITS},
    .start_compressing = start<brotli_compressing>,
    .start_decompressing = start<brotli_decompressing>,
};

}  // namespace sluice::compression::detail
