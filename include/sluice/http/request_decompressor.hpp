#pragma once

#include <cstdint>
#include <optional>

#include <sluice/compression/decompressor.hpp>
#include <sluice/compression/turn_budget.hpp>
#include <sluice/http/messages.hpp>

namespace sluice::http {

/// The limits of a `request_decompressor`.
struct request_decompressor_options {
  /// For a body once it is decompressed. A larger one gets 413.
  std::uint64_t max_body = std::uint64_t{64} << 20;
};

/// Behind a server's codec: decompresses bodies in gzip, deflate, br or zstd, and takes `Content-Encoding`
/// and `Content-Length` out of their heads.
///
/// It passes on pieces of at most 16 KiB, stops for a pause after any of them, and lets the loop's other
/// channels have a turn after each MiB. Another coding, or several at once, gets 415. A body that is corrupt
/// or cut short gets 400, and is a `request_failed` to the later handlers.
class request_decompressor final : public reader<request_head&&, bytes, body_end>,
                                   public observer<request_failed>,
                                   public virtual per_channel {
 public:
  explicit request_decompressor(const request_decompressor_options& options = {}) noexcept
      : options_(options) {}

  void on_read(context& ctx, request_head&& head) override;
  void on_read(context& ctx, bytes piece) override;
  void on_read(context& ctx, body_end end) override;
  void on_event(context& ctx, const request_failed& failure) override;
  void on_removed(context& ctx) override;

 private:
  void decompress(context& ctx, bytes input);
  void fail_body(context& ctx, const error& cause);
  void refuse(context& ctx, const error& cause);

  request_decompressor_options options_;
  std::optional<compression::decompressor> decompressor_;  // Only inside a compressed body.
  std::uint64_t body_size_ = 0;
  compression::turn_budget budget_;
  std::uint32_t number_ = 0;
  bool has_refused_ = false;
};

}  // namespace sluice::http
