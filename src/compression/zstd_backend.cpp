#include <zstd.h>
#include <zstd_errors.h>

#include "compression/backend.hpp"

namespace sluice::compression::detail {
namespace {

/// For calls whose outcome does not depend on the input.
std::size_t check_zstd(std::size_t status) {
  if (ZSTD_isError(status) == 0) return status;
  if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation) throw std::bad_alloc();
  throw error(std::errc::invalid_argument, "call zstd", ZSTD_getErrorName(status));
}

class zstd_compressing final : public compressing_backend {
 public:
  zstd_compressing(format /*kind*/, const compressor_options& options) {
    set(ZSTD_c_compressionLevel, options.level.value_or(ZSTD_CLEVEL_DEFAULT));
    if (options.window_bits) set(ZSTD_c_windowLog, *options.window_bits);
    set(ZSTD_c_checksumFlag, 1);
  }

  bool run(std::string_view& input, std::span<char>& room, goal wanted) override {
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{room.data(), room.size(), 0};
    const std::size_t held =
        check_zstd(ZSTD_compressStream2(state_.get(), &to, &from, directive_for(wanted)));
    input.remove_prefix(from.pos);
    room = room.subspan(to.pos);
    return input.empty() && held == 0;
  }

  void reset() override { check_zstd(ZSTD_CCtx_reset(state_.get(), ZSTD_reset_session_only)); }

 private:
  static ZSTD_EndDirective directive_for(goal wanted) {
    if (wanted == goal::consume) return ZSTD_e_continue;
    return wanted == goal::flush ? ZSTD_e_flush : ZSTD_e_end;
  }

  void set(ZSTD_cParameter name, int value) { check_zstd(ZSTD_CCtx_setParameter(state_.get(), name, value)); }

  owned<ZSTD_CCtx, ZSTD_freeCCtx> state_{ZSTD_createCCtx()};
};

class zstd_decompressing final : public decompressing_backend {
 public:
  zstd_decompressing(format /*kind*/, const decompressor_options& options)
      : max_window_bits_(options.max_window_bits) {
    check_zstd(ZSTD_DCtx_setParameter(state_.get(), ZSTD_d_windowLogMax, max_window_bits_));
  }

  result<place> run(std::string_view& input, std::span<char>& room) override {
    // The library skips its check of the window if it finds a whole frame, or the magic number of a legacy
    // format, at the front of its input. Fed the header byte by byte, it finds neither.
    const std::string_view offered = fed_ < longest_header ? input.substr(0, 1) : input;
    ZSTD_inBuffer from{offered.data(), offered.size(), 0};
    ZSTD_outBuffer to{room.data(), room.size(), 0};
    const std::size_t status = ZSTD_decompressStream(state_.get(), &to, &from);
    if (ZSTD_isError(status) != 0) return std::unexpected(explain(status));
    fed_ += from.pos;
    input.remove_prefix(from.pos);
    room = room.subspan(to.pos);
    return status == 0 ? place::end : place::inside;
  }

  bool go_past_end() override {
    reset();
    return true;
  }

  void reset() override {
    check_zstd(ZSTD_DCtx_reset(state_.get(), ZSTD_reset_session_only));
    fed_ = 0;
  }

 private:
  static constexpr std::uint64_t longest_header = 18;

  error explain(std::size_t status) const {
    const ZSTD_ErrorCode code = ZSTD_getErrorCode(status);
    if (code == ZSTD_error_memory_allocation) throw std::bad_alloc();
    if (code == ZSTD_error_frameParameter_windowTooLarge)
      return window_too_large(format::zstd, max_window_bits_);
    return bad_input(format::zstd, errc::malformed, ZSTD_getErrorName(status));
  }

  owned<ZSTD_DCtx, ZSTD_freeDCtx> state_{ZSTD_createDCtx()};
  int max_window_bits_;
  std::uint64_t fed_ = 0;  ///< Of this frame.
};

}  // namespace

// The levels above 19 have windows that a receiver need not accept (RFC 9659).
constinit const library zstd_library{
    .levels = {-7, 19},
    .window_bits = {10, 30},
    .start_compressing = start<zstd_compressing>,
    .start_decompressing = start<zstd_decompressing>,
};

}  // namespace sluice::compression::detail
