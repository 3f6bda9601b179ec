#pragma once

#include "http2/stream.hpp"

namespace sluice::http2::detail {

/// Reads a request, and writes its response.
class server_stream final : public stream {
 public:
  server_stream(connection& owner, std::int32_t id, const incoming_fields& head, bool ends_stream);

  /// Call it before the channel is opened, since a handler may answer at once.
  void prepare_for(http::request_head& head);
  using stream::pass;

  /// Whether `write` needs no channel for it.
  static bool goes_at_once(const http::response& whole) noexcept {
    return is_small(whole.body, whole.streamed.get(), whole.trailers);
  }
  void write(http::response& whole);

  /// Moves the start of a source to the body, so that a short one needs no channel. Throws what it throws.
  void read_ahead(http::response& whole) const;
  void report(const error& failure) const { link_.report(failure); }

  /// For a request that no handler is to see.
  void refuse_unseen(const error& cause) { channel().write(http::refusal{.request = 0, .cause = cause}); }

  void receive_fields(incoming_fields& block, bool ends_stream) override;
  void note_connections_end();
  void check_time(bool is_reading, time_point now, duration stall_timeout);

 private:
  bool intercept(const any_message& message) override;
  void on_bulk() override;
  void on_closed() noexcept override;

  void switch_protocol(pipeline_builder&& build);
  void write_head(http::response_head& head, std::optional<std::uint64_t> known, bool is_whole);
  void submit(const http::response_head& head, std::optional<std::uint64_t> length, bool is_interim,
              bool ends_stream);
  void refuse(const error& cause);
  void fail_request(const error& cause);

  std::string_view method_ = "GET";  // Or another that is answered in the same way.
  bool has_priority_;
  bool awaits_go_ahead_ = false;
  bool is_last_ = false;  // The rest of the request is not wanted once it is answered.
  bool is_refused_ = false;
};

}  // namespace sluice::http2::detail
