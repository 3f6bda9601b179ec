#pragma once

#include <sluice/handler/output_watch.hpp>
#include <sluice/http/versions.hpp>

#include "http2/connection.hpp"
#include "http2/wait_clock.hpp"

namespace sluice::http2::detail {

class server_stream;

/// A server's side: it opens a stream for each request, limits resets, and keeps the time.
class server_connection final : public connection, http::stream_router::listener {
 public:
  server_connection(http::stream_router routes, const http::server_options& timeouts, const options& limits);
  server_connection(pipeline_builder for_streams, const http::server_options& timeouts,
                    const options& limits);

  void start() override;
  void end_input() override;
  void go_away() override;

  void note_channel_closed() noexcept { --channels_; }

 private:
  void on_new_stream(std::int32_t id, bool ends_stream) override;
  void on_peers_reset() override;
  void on_stream_over() override;
  void on_goaway_sent() override;
  void on_ping_answered(std::uint64_t number) override;

  void route_first(std::int32_t id);
  void on_answer(http::response&& whole) override;
  server_stream& open_channel(std::unique_ptr<server_stream> made, const pipeline_builder& build);

  void stop_if_quiet();
  void check_time();
  void probe(duration delay);

  const pipeline_builder for_streams_;
  std::optional<http::stream_router> routes_;
  const http::server_options timeouts_;
  std::int32_t routed_id_ = 0;  // The stream that `on_answer` answers.
  std::size_t channels_ = 0;
  std::optional<std::uint64_t> notice_ping_;
  bool has_given_notice_ = false;
  time_point idle_since_;

  double allowed_resets_;
  time_point last_reset_;

  wait_clock idle_clock_;
  wait_clock head_clock_;
  wait_clock window_clock_;
  std::uint64_t framed_at_last_look_ = 0;
  output_watch socket_watch_;
};

}  // namespace sluice::http2::detail
