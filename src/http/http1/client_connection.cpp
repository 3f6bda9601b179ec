#include "http/http1/client_connection.hpp"

#include <sluice/http/status.hpp>

#include "http/http1/head_writer.hpp"
#include "http/http1/unframed_body.hpp"

namespace sluice::http::detail {
namespace {

error unanswered() {
  return {std::errc::connection_reset, "read a response", "the server closed the connection without one"};
}

}  // namespace

void client_connection::write(context& ctx, request&& whole) {
  if (const std::optional<std::uint64_t> known = known_length(whole))
    return (void)write_head(ctx, whole, known, std::move(whole.body));
  whole.has_body = true;
  write(ctx, static_cast<request_head&&>(whole));
  write_body(ctx, chain(std::move(whole.body)));
  end_body(ctx, whole.trailers);
}

void client_connection::write(context& ctx, request_head&& head) {
  using enum body_writer::framing;
  const std::optional<std::uint64_t> length = write_head(ctx, head, known_length(head), {});
  if (head.has_body) body_out_.begin(length ? counted : chunked, length.value_or(0));
}

std::optional<std::uint64_t> client_connection::write_head(context& ctx, request_head& head,
                                                           std::optional<std::uint64_t> known, bytes body) {
  body_out_.require_outside("write a request");
  if (state_ != state::open || is_last_)
    throw error(errc::closed, "write a request", "the connection has had its last");
  const body_plan plan = plan_body(head, known);

  head_writer text(head.size_hint(), body);
  text.add(message_access::line_of(head));
  text.add(" HTTP/1.1\r\n");
  text.add(head.headers.text());
  if (plan.is_sent) plan.length ? text.add_length(*plan.length) : text.add("Transfer-Encoding: chunked\r\n");
  is_last_ = says_close(head.headers);
  open_.push_back({.is_head = head.method() == "HEAD",
                   .is_connect = head.method() == "CONNECT",
                   .may_upgrade = has_notable(head.headers, notable::upgrade),
                   .asks_close = is_last_});
  text.send(ctx, std::move(body));
  return plan.is_sent ? plan.length : 0;
}

void client_connection::read(context& ctx, bytes& input) {
  try {
    while (!input.empty() && state_ == state::open) {
      const std::size_t size_before = input.size();
      body_in_.is_reading() ? read_body(ctx, input) : read_head(ctx, input);
      if (input.size() == size_before || !ctx.may_deliver()) break;
    }
  } catch (const error& cause) {
    give_up(ctx, response_error(cause));
  }
  if (state_ == state::ended) input = {};
  if (state_ == state::switched) ctx.suspend_input();  // Again, if a handler has resumed it.
  if (!ctx.may_deliver()) ctx.unread(std::exchange(input, {}));
}

void client_connection::end_input(context& ctx) {
  if (state_ != state::open) return;
  if (body_in_.ends_with_connection() && !was_cut_) return end_response(ctx, body_end(), {});
  if (open_.empty()) {
    state_ = state::ended;
  } else if (has_response_begun_) {
    give_up(ctx, error(errc::truncated, "read a response",
                       "the server closed the connection in the middle of it"));
  } else {
    give_up(ctx, unanswered());
  }
}

/// RFC 9112, section 6.3.
void client_connection::read_head(context& ctx, bytes& input) {
  if (input.view().starts_with("\r\n")) return input.skip(2);
  if (input == "\r") return;
  if (open_.empty()) throw status_error(400, "no request is waiting for it");
  has_response_begun_ = true;
  if (!parser_.parse_response(input.view(), max_head_)) return;
  response_head head = parser_.take_response(input);
  const framing_facts facts = parser_.facts();
  parser_.reset();

  const open_request asked = open_.front();
  if (head.status == 101 || (asked.is_connect && head.status / 100 == 2)) {
    if (head.status == 101 && !asked.may_upgrade) throw status_error(400, "it switches protocols unasked");
    state_ = state::switched;
    body_out_.begin(body_writer::framing::bare);
    ctx.suspend_input();
    return ctx.pass(std::move(head));
  }
  if (head.status < 200) return ctx.pass(std::move(head));

  if (!asked.is_head && head.status != 204 && head.status != 304) expect_body(facts, head.version);
  // RFC 9112, sections 6.1 and 9.3.
  const bool old_version_ends =
      head.version == version::http_1_0 && (!facts.asks_keep_alive || facts.has(notable::transfer_encoding));
  ends_after_response_ =
      asked.asks_close || facts.asks_close || old_version_ends || body_in_.ends_with_connection();
  is_last_ |= ends_after_response_;
  head.has_body = body_in_.is_reading();
  if (body_in_.ends_with_connection()) ctx.pass_event(unframed_body());
  head.has_body ? ctx.pass(std::move(head)) : end_response(ctx, std::move(head), input.view());
}

void client_connection::expect_body(const framing_facts& facts, version spoken) {
  if (facts.has(notable::transfer_encoding)) {
    if (facts.has(notable::content_length) || spoken == version::http_1_0)
      throw status_error(400, "its length is ambiguous");
    if (!facts.is_chunked || facts.has_other_coding)
      throw status_error(400, "its transfer coding is not just chunked");
    body_in_.expect_chunks();
  } else if (!facts.has(notable::content_length)) {
    body_in_.expect_close();
  } else if (facts.content_length != 0) {
    body_in_.expect_length(facts.content_length);
  }
}

void client_connection::read_body(context& ctx, bytes& input) {
  body_reader::step taken = body_in_.next(input, max_head_);
  if (!taken.piece.empty()) ctx.pass(std::move(taken.piece));
  if (taken.end) end_response(ctx, std::move(*taken.end), input.view());
}

template <class Last>
void client_connection::end_response(context& ctx, Last last_part, std::string_view following) {
  body_in_.reset();
  open_.erase(open_.begin());
  has_response_begun_ = false;
  // What follows unasked would be taken for the answer to a request that a handler writes now.
  while (following.starts_with("\r\n")) following.remove_prefix(2);
  is_last_ |= open_.empty() && !following.empty() && following != "\r";
  ctx.pass(std::move(last_part));
  if (!ends_after_response_ || ctx.is_removed()) return;
  if (!open_.empty()) return give_up(ctx, unanswered());
  state_ = state::ended;
  ctx.end_input();  // It closes the channel, once the handlers have had the response.
}

/// What came before goes first, also in a pause. A handler that takes the error gets the end of the input
/// next.
void client_connection::give_up(context& ctx, const error& cause) {
  state_ = state::ended;
  ctx.pass_input_error(cause);
  ctx.end_input();
}

}  // namespace sluice::http::detail
