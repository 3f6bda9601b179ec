#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <sluice/redis/decoders.hpp>
#include <sluice/redis/encoders.hpp>

namespace sluice::redis {

/// A server's side: it reads commands and writes values.
///
/// Redis's clients may write a whole pipeline before they read, so this turns off the channel's pause when it
/// is unwritable. In its place stands `server_options::pace_above`.
class server_codec final : public command_decoder, public value_encoder {
 public:
  /// Throws if an option is invalid.
  explicit server_codec(const server_options& options = {});

  void on_added(context& ctx) override;
  void on_writability_changed(context& ctx) override;

  using value_encoder::on_write;
  void on_write(context& ctx, value&& reply) override;

 private:
  void pace(context& ctx);
  void watch_progress(context& ctx);

  std::size_t pace_above_;
  duration pace_timeout_;
  read_pause pause_;
  timer next_look_;
  std::optional<std::uint64_t> stalled_at_;  ///< The bytes that were sent when a pause timed out.
  bool is_unwritable_ = false;
};

/// A client's side: it writes commands and reads values. A `client` adds one, and matches the two.
class client_codec final : public value_decoder, public command_encoder {
 public:
  explicit client_codec(const decoder_options& options = {}) : value_decoder(options) {}
};

}  // namespace sluice::redis
