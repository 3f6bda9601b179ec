#pragma once

#include <functional>

#include "http2/connection.hpp"

namespace sluice::http2::detail {

class client_stream;

/// A client's side: it opens streams, and knows how many the server takes.
class client_connection final : public connection {
 public:
  client_connection(const http::client_codec_options& head, const options& limits)
      : connection(side::client, limits, head.max_head) {}

  static client_connection& of(client_codec& handler) noexcept {
    return static_cast<client_connection&>(connection::of(handler));
  }

  void start() override {}
  void end_input() override { detach(); }

  /// The GOAWAY waits for the last stream's end, since it would overtake requests that are still to be sent.
  void go_away() override;

  /// Throws if it takes no more.
  channel open_stream(const pipeline_builder& build);

  /// The same, but it gives the stream, which lasts at least as long as its channel is open.
  const client_stream& start_stream(const pipeline_builder& build);
  bool takes_streams() const noexcept { return !is_leaving_ && takes_requests(); }

  /// On the streams that it has opened.
  bool takes_requests() const noexcept;

  /// Whether another stream would go at once. Only one does until the server has told its limit.
  bool has_room() const noexcept;
  std::string_view scheme();

  void note_response() noexcept { has_had_response_ = true; }

  /// Whether the server takes no more requests, but has taken some.
  bool is_used_up() const noexcept { return !takes_requests() && (has_had_response_ || open_streams() != 0); }

  using connection::has_peers_settings;
  using connection::open_streams;

  /// Called when `takes_streams`, `has_room` or `open_streams` may have changed.
  std::function<void()> on_change;

 private:
  void on_stream_over() override { note_change(); }
  void on_terms_changed() override;
  void note_change();

  std::string_view scheme_;
  bool is_leaving_ = false;
  bool has_had_response_ = false;
};

}  // namespace sluice::http2::detail
