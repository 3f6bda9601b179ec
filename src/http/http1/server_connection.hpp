#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "http/http1/body_reader.hpp"
#include "http/http1/body_writer.hpp"
#include "http/http1/peer_clock.hpp"

namespace sluice::http::detail {

/// What `server_codec` is and does.
class server_connection final : peer_clock::listener {
 public:
  explicit server_connection(const server_options& options);
  virtual ~server_connection() = default;

  // Requests (server_requests.cpp).

  void start(context& ctx) { clock_.start(ctx); }
  void read(context& ctx, bytes& input);
  void end_input(context& ctx, bytes& leftover);
  void forget_input() noexcept {
    parser_.reset();
    body_in_.forget_input();
  }
  void drain(context& ctx);
  void refuse(context& ctx, std::uint32_t number, const error& cause);

  // Responses (server_responses.cpp).

  void write(context& ctx, response&& whole);
  void write(context& ctx, response_head&& head);
  void end_body(context& ctx, const headers& trailers);
  void give_go_ahead(context& ctx, std::uint32_t number);
  void check_close() const;

  template <class Piece>
  void write_body(context& ctx, Piece piece) {
    if (!has_closed_) body_out_.write(ctx, std::move(piece));
  }

 private:
  /// What a response must know of its request.
  struct open_request {
    /// One that is answered in the same way.
    std::string_view method() const noexcept {
      if (is_head) return "HEAD";
      return is_connect ? "CONNECT" : "GET";
    }

    /// Whether its response has a body, and leaves the connection as it is.
    bool is_ordinary() const noexcept {
      return !is_head && !is_connect && !is_old && !is_last && !awaits_go_ahead;
    }

    bool is_head : 1 = false;
    bool is_connect : 1 = false;
    bool is_old : 1 = false;  ///< HTTP/1.0.
    bool is_last : 1 = false;
    bool may_switch : 1 = false;
    bool awaits_go_ahead : 1 = false;
    bool has_go_ahead : 1 = false;
  };

  enum class input_state : std::uint8_t { open, ended, switched };

  void read_head(context& ctx, bytes& input);
  void read_body(context& ctx, bytes& input);
  void fail_input(context& ctx, const error& cause);
  void on_timeout(context& ctx, awaited what) override;
  bool must_wait() const noexcept;
  void choose_last_request(const bytes& rest);
  void update(context& ctx);
  void update_work(context& ctx, awaited what);
  std::uint32_t oldest_number() const noexcept {
    return next_number_ - static_cast<std::uint32_t>(open_.size());
  }

  bool is_reading_oldest() const noexcept { return open_.size() == 1 && body_in_.is_reading(); }

  /// Whether the connection outlasts a final response. Returns the line that says so, if one is needed.
  std::string_view decide_persistence(open_request& asked, headers& fields, body_writer::framing rest) const;

  /// `length` is that of the whole body, if it is known. Returns how the rest is framed, or nothing for an
  /// interim head.
  std::optional<body_writer::framing> write_head(context& ctx, open_request& asked, response_head& head,
                                                 std::optional<std::uint64_t>& length, bytes& start_of_body);
  void write_unusual(context& ctx, response& whole);
  void finish_response(context& ctx);
  void send_own_answers(context& ctx);

  /// Whether a response is to be sent. It throws if none is due.
  bool admits_response() const;
  void end_connection(context& ctx);

  const server_options options_;
  head_parser parser_;
  body_reader body_in_;
  body_writer body_out_;
  peer_clock clock_;
  std::vector<open_request> open_;  // Read, and not wholly answered.
  std::optional<error> refusal_;    // The answer that follows theirs.
  work_token work_;
  std::uint32_t next_number_ = 0;
  std::uint16_t taken_while_draining_ = 0;
  input_state input_ = input_state::open;
  bool has_part_of_head_ = false;
  bool is_reading_ = false;
  bool is_suspended_ = false;
  bool is_ending_ = false;  // The FIN or a shutdown has come, so the channel closes unless there is work.
  bool is_draining_ = false;
  bool refuses_head_method_ = false;
  bool has_closed_ = false;  // A handler on another thread may not know yet, and its writes are dropped.
};

}  // namespace sluice::http::detail
