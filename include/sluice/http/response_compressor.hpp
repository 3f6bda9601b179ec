#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <sluice/http/messages.hpp>

namespace sluice::http {

namespace detail {
struct coding_wishes;
class compressed_body;
class compressing_output;
}  // namespace detail

/// Whether a `Content-Type` value is text, JSON, XML or another kind that is not compressed by nature.
/// An event stream is not, since each open one would keep a compressor.
bool is_compressible(std::string_view content_type) noexcept;

/// Which responses a `response_compressor` compresses, and how hard.
struct response_compressor_options {
  /// A body that is known to be smaller is left alone.
  std::size_t min_size = 1024;

  /// Of the codings that a client likes equally, the first of these three wins. One without a level is not
  /// offered.
  std::optional<int> zstd_level = 3;
  std::optional<int> brotli_level = 4;
  std::optional<int> gzip_level = 5;

  /// Says which types are worth it.
  std::function<bool(std::string_view content_type)> compresses = is_compressible;
};

/// Behind a server's codec: compresses responses as their requests' `Accept-Encoding` allows, and sees to
/// `Vary`, `Content-Length` and `ETag`, which becomes weak.
///
/// It leaves alone what is small, partial, encoded already, of another type, or has a digest or
/// `Cache-Control: no-transform`. Use that one where a body holds both a secret and a stranger's text, since
/// the compressed length betrays the secret.
///
/// What a turn of the loop has written is flushed at its end. Files, sources and large bodies are compressed
/// only as fast as the client takes them. A body that fails never gets the coding's trailer.
class response_compressor final : public reader<request_head&&>,
                                  public writer<response&&, response_head&&, chain&&, source, body_end>,
                                  public virtual per_channel {
 public:
  /// Throws `std::errc::invalid_argument` for a level that the coding does not have.
  explicit response_compressor(response_compressor_options options = {});
  response_compressor(response_compressor&& other) noexcept;
  ~response_compressor() override;

  void on_read(context& ctx, request_head&& head) override;

  void on_write(context& ctx, response&& whole) override;
  void on_write(context& ctx, response_head&& head) override;
  void on_write(context& ctx, chain&& piece) override;
  void on_write(context& ctx, source piece) override;
  void on_write(context& ctx, body_end end) override;
  void on_flush(context& ctx) override;
  void on_removed(context& ctx) override;

 private:
  bool is_answer(const response_head& head) const noexcept;
  bool is_compressing() const noexcept;
  void start_body(context& ctx, response_head head, detail::compressed_body body);
  void forget_request();

  response_compressor_options options_;
  std::vector<detail::coding_wishes> unanswered_;
  std::shared_ptr<detail::compressing_output> output_;  // Only once a body has been streamed.
};

}  // namespace sluice::http
