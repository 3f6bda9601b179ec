// gzip, zlib and raw deflate.

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <limits>

#include "compression/backend.hpp"

namespace sluice::compression::detail {
namespace {

/// zlib learns the format from the sign and size of this number.
int window_argument(format kind, int window_bits) {
  if (kind == format::gzip) return window_bits + 16;
  return kind == format::deflate ? -window_bits : window_bits;
}

void check_zlib_start(int status) {
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  if (status != Z_OK) throw error(std::errc::invalid_argument, "start zlib", zError(status));
}

constexpr std::size_t most_zlib_input = std::numeric_limits<uInt>::max();

int call_zlib(int (*function)(z_stream*, int), z_stream& stream, std::string_view& input,
              std::span<char>& room, int mode) {
  const auto offered = static_cast<uInt>(std::min(input.size(), most_zlib_input));
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = offered;
  stream.next_out = reinterpret_cast<Bytef*>(room.data());
  stream.avail_out = static_cast<uInt>(room.size());
  const int status = function(&stream, mode);
  input.remove_prefix(offered - stream.avail_in);
  room = room.last(stream.avail_out);
  return status;
}

class zlib_compressing final : public compressing_backend {
 public:
  zlib_compressing(format kind, const compressor_options& options) {
    const int window_bits = options.window_bits.value_or(MAX_WBITS);
    // The hash table shrinks with the window, or it would take most of the memory. 8 is zlib's default.
    const int memory_level = std::max(window_bits - 7, 4);
    check_zlib_start(deflateInit2(&stream_, options.level.value_or(Z_DEFAULT_COMPRESSION), Z_DEFLATED,
                                  window_argument(kind, window_bits), memory_level, Z_DEFAULT_STRATEGY));
  }
  ~zlib_compressing() override { deflateEnd(&stream_); }

  bool run(std::string_view& input, std::span<char>& room, goal wanted) override {
    if (wanted == goal::finish && input.size() <= most_zlib_input)
      return call_zlib(deflate, stream_, input, room, Z_FINISH) == Z_STREAM_END;
    call_zlib(deflate, stream_, input, room, wanted == goal::flush ? Z_SYNC_FLUSH : Z_NO_FLUSH);
    return input.empty() && !room.empty();
  }

  void reset() override { deflateReset(&stream_); }

 private:
  z_stream stream_{};
};

class zlib_decompressing final : public decompressing_backend {
 public:
  zlib_decompressing(format kind, const decompressor_options& options)
      : format_(kind), is_open_ended_(options.open_ended) {
    check_zlib_start(inflateInit2(&stream_, window_argument(kind, options.max_window_bits)));
  }
  ~zlib_decompressing() override { inflateEnd(&stream_); }

  result<place> run(std::string_view& input, std::span<char>& room) override {
    constexpr int after_block_with_no_bits_left = 128;
    switch (const int status = call_zlib(inflate, stream_, input, room, Z_NO_FLUSH)) {
      case Z_OK:
      case Z_BUF_ERROR:
        return is_open_ended_ && stream_.data_type == after_block_with_no_bits_left ? place::between_blocks
                                                                                    : place::inside;
      case Z_STREAM_END: return place::end;
      case Z_MEM_ERROR: throw std::bad_alloc();
      default:
        return std::unexpected(
            bad_input(format_, errc::malformed, stream_.msg ? stream_.msg : zError(status)));
    }
  }

  bool go_past_end() override {
    if (is_open_ended_) return inflateResetKeep(&stream_) == Z_OK;
    return format_ == format::gzip && inflateReset(&stream_) == Z_OK;
  }

  void reset() override { inflateReset(&stream_); }

 private:
  z_stream stream_{};
  format format_;
  bool is_open_ended_;
};

}  // namespace

constinit const library zlib_library{
    .levels = {Z_NO_COMPRESSION, Z_BEST_COMPRESSION},
    .window_bits = {9, MAX_WBITS},
    .start_compressing = start<zlib_compressing>,
    .start_decompressing = start<zlib_decompressing>,
};

}  // namespace sluice::compression::detail
