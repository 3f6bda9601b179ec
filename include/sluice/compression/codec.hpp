#pragma once

// The handlers. Each keeps the state of one stream, so every channel needs its own.

#include <cstdint>
#include <string_view>

#include <sluice/channel/handler.hpp>
#include <sluice/compression/compressor.hpp>
#include <sluice/compression/decompressor.hpp>
#include <sluice/compression/turn_budget.hpp>

namespace sluice::compression {

/// Decompresses what is read, and passes it on as `bytes` of at most `max_piece_size`. It stops for a pause
/// after any piece, and lets the loop's other channels have a turn after each MiB.
///
/// Corrupt input is an error and fails the channel. In the middle of a stream, so is removing the handler or
/// beginning a handshake before it. A FIN there is an `errc::truncated` error.
class decoder : public reader<bytes>, public virtual per_channel {
 public:
  explicit decoder(format kind, const decompressor_options& options = {}) noexcept
      : decompressor_(kind, options), removes_at_end_(options.stop_at_end) {}

  void on_read(context& ctx, bytes input) final;
  void on_input_closed(context& ctx) final;
  void on_input_recalled(context& ctx) final;
  void on_removed(context& ctx) override;

 private:
  void decode(context& ctx, bytes& input);
  void expect_no_stream(context& ctx, std::string_view doing);
  void give_up(context& ctx, const error& failure);

  decompressor decompressor_;
  turn_budget budget_;
  bool removes_at_end_;
  bool is_decoding_ = false;
};

/// For an `encoder`.
struct encoder_options {
  compressor_options stream = {};

  /// Whether output may stay in the library until `flush`, a tracked write or the close, which gives the best
  /// ratio. Otherwise it is flushed in each turn of the loop that wrote any, so that a write needs no flush.
  bool flush_only_on_request = false;
};

/// Compresses all that is written, files too, as one stream. The writes of a turn are compressed together.
///
/// A clean close or half-close ends the stream, and so does removing the handler once it has been written to.
/// A channel that fails leaves it unended, so that the peer cannot take it for whole.
class encoder : public writer<chain&&>, public virtual per_channel {
 public:
  /// Throws as `compressor` does.
  explicit encoder(format kind, const encoder_options& options = {})
      : compressor_(kind, options.stream), flushes_only_on_request_(options.flush_only_on_request) {}

  void on_write(context& ctx, chain&& data) final;
  void on_flush(context& ctx) final;
  void on_output_closing(context& ctx) final;
  void on_inactive(context& ctx) final;
  void on_removed(context& ctx) override;

 private:
  enum class state : std::uint8_t { unused, unflushed, flushed, ended };

  void compress_later(context& ctx);
  void advance(context& ctx, state next);

  compressor compressor_;
  chain held_;
  state state_ = state::unused;
  bool flushes_only_on_request_;
};

/// Both, as one handler.
class codec final : public decoder, public encoder {
 public:
  explicit codec(format kind, const encoder_options& writing = {}, const decompressor_options& reading = {})
      : decoder(kind, reading), encoder(kind, writing) {}

  void on_removed(context& ctx) override {
    // In this order, so that a removal that fails the channel writes no trailer.
    decoder::on_removed(ctx);
    encoder::on_removed(ctx);
  }
};

}  // namespace sluice::compression
