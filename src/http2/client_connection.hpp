#pragma once

#include <functional>

#include "http2/connection.hpp"

namespace sluice::http2::detail {

/// A client's side: it opens streams, and knows how many the server takes.
class client_connection final : public connection {
 public:
  client_connection(const http::client_codec_options& head, const options& limits)
      : connection(side::client, limits, head.max_head) {}

  static client_connection& of(client_codec& handler) noexcept {
    return static_cast<client_connection&>(connection::of(handler));
  }

  void start() override;
  void end_input() override;

  /// Throws if it takes no more.
  channel open_stream(const pipeline_builder& build);
  bool takes_streams() const noexcept;

  /// Whether another would go at once. Only one does until the server has told its limit.
  bool has_room() const noexcept;
  std::string_view scheme() const noexcept { return is_secure_ ? "https" : "http"; }

  void note_request();

  /// A connection that has died in silence would else be given every further request, until TCP gives up.
  void note_cancel();

  using connection::open_streams;
  using connection::reads;

  /// Called when `takes_streams`, `has_room` or `open_streams` may have changed.
  std::function<void()> on_change;

 private:
  void on_stream_over() override { on_terms_changed(); }
  void on_terms_changed() override;

  std::optional<std::uint64_t> reads_at_request_;
  time_point unanswered_since_;
  bool is_secure_ = false;
};

}  // namespace sluice::http2::detail
