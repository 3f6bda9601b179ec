#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <sluice/http/client_codec.hpp>

#include "http/http1/body_reader.hpp"
#include "http/http1/body_writer.hpp"

namespace sluice::http::detail {

/// What `client_codec` is and does.
class client_connection {
 public:
  explicit client_connection(const client_codec_options& options) noexcept : max_head_(options.max_head) {}

  bool is_reusable() const noexcept {
    return state_ == state::open && !is_last_ && open_.empty() && !body_out_.is_writing();
  }
  bool has_response_begun() const noexcept { return has_response_begun_; }

  // Requests.

  void write(context& ctx, request&& whole);
  void write(context& ctx, request_head&& head);
  void end_body(context& ctx, const headers& trailers) { body_out_.end(ctx, trailers); }

  template <class Piece>
  void write_body(context& ctx, Piece piece) {
    body_out_.write(ctx, std::move(piece));
  }

  // Responses.

  void read(context& ctx, bytes& input);
  void end_input(context& ctx);
  void forget_input() noexcept {
    parser_.reset();
    body_in_.forget_input();
  }
  void note_cut() noexcept { was_cut_ = true; }

 private:
  enum class state : std::uint8_t { open, ended, switched };

  /// What a response's reader must know of its request.
  struct open_request {
    bool is_head;
    bool is_connect;
    bool may_upgrade;
    bool asks_close;
  };

  /// Returns the length of the body, of which `body` is all or nothing. Without one, it goes in chunks.
  std::optional<std::uint64_t> write_head(context& ctx, request_head& head,
                                          std::optional<std::uint64_t> known, bytes body);

  void read_head(context& ctx, bytes& input);
  void expect_body(const framing_facts& facts, version spoken);
  void read_body(context& ctx, bytes& input);
  template <class Last>
  void end_response(context& ctx, Last last_part, std::string_view following);
  void give_up(context& ctx, const error& cause);

  std::size_t max_head_;
  head_parser parser_;
  body_reader body_in_;
  body_writer body_out_;
  std::vector<open_request> open_;
  state state_ = state::open;
  bool is_last_ = false;  // No more requests may be written.
  bool ends_after_response_ = false;
  bool has_response_begun_ = false;
  bool was_cut_ = false;  // The input's end is not the server's word.
};

}  // namespace sluice::http::detail
