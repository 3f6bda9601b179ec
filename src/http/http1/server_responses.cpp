// A server's connection: writing responses.

#include <sluice/http/status.hpp>

#include "http/http1/head_writer.hpp"
#include "http/http1/server_connection.hpp"

namespace sluice::http::detail {

using framing = body_writer::framing;

namespace {

[[gnu::always_inline]] inline void send_head(context& ctx, const response_head& head,
                                             std::optional<std::uint64_t> length, framing rest,
                                             std::string_view connection, bytes&& body) {
  head_writer text(head.headers.text().size(), body);
  text.add_status_line(head.status);
  text.add(head.headers.text());
  if (head.status >= 200 && !has_notable(head.headers, notable::date)) text.add_date();
  if (length) text.add_length(*length);
  if (rest == framing::chunked) text.add("Transfer-Encoding: chunked\r\n");
  if (!connection.empty()) text.add(connection);
  text.send(ctx, std::move(body));
}

}  // namespace

[[gnu::always_inline]] inline bool server_connection::admits_response() const {
  body_out_.require_outside("write a response");
  if (open_.empty() && !has_closed_) {
    throw error(std::errc::invalid_argument, "write a response", "no request is waiting for one");
  }
  return !open_.empty();
}

/// RFC 9112, section 9.
[[gnu::always_inline]] inline std::string_view server_connection::decide_persistence(open_request& asked,
                                                                                     headers& fields,
                                                                                     framing rest) const {
  // A client that was not told to go ahead may or may not send its body, so nobody knows where the next head
  // is.
  if (rest == framing::bare || (asked.awaits_go_ahead && is_reading_oldest()) || says_close(fields)) {
    asked.is_last = true;
  }
  if (!asked.is_last && !asked.is_old) [[likely]] {
    return {};
  }
  fields.remove("Connection");
  return asked.is_last ? "Connection: close\r\n" : "Connection: keep-alive\r\n";
}

[[gnu::always_inline]] inline std::optional<framing> server_connection::write_head(
    context& ctx, open_request& asked, response_head& head, std::optional<std::uint64_t>& length,
    bytes& start_of_body) {
  const bool switches = head.status == 101 || (asked.is_connect && head.status / 100 == 2);
  const bool is_interim = head.status < 200 && !switches;
  if (switches && (!asked.may_switch || is_reading_oldest())) {
    throw error(std::errc::invalid_argument, "switch protocols",
                "the client has not asked for that, or its body is unread");
  }

  const body_plan plan = plan_body(head, length, asked.method());
  const framing rest = body_writer::framing_for(plan, asked.is_old ? framing::bare : framing::chunked);
  length = plan.length;
  const std::string_view connection =
      is_interim || switches ? std::string_view() : decide_persistence(asked, head.headers, rest);
  if (head.status == 100 || !is_interim) asked.awaits_go_ahead = false;
  if (is_interim && asked.is_old) return std::nullopt;

  bytes body = rest == framing::counted ? std::move(start_of_body) : bytes();
  if (length && rest == framing::counted) {
    length_check(length).admit(body.size());
    *length -= body.size();
  }
  if (switches) input_ = input_state::switched;
  send_head(ctx, head, plan.length, rest, connection, std::move(body));
  return is_interim ? std::nullopt : std::optional(rest);
}

/// The same holds here as for `read`.
[[gnu::flatten]] void server_connection::write(context& ctx, response&& whole) {
  if (!admits_response()) return;
  constexpr unsigned codecs_fields =
      notable::content_length | notable::transfer_encoding | notable::connection;
  const bool needs_no_decision = whole.status == 200 && !whole.streamed && whole.trailers.empty() &&
                                 !has_notable(whole.headers, codecs_fields) && open_.front().is_ordinary();
  if (!needs_no_decision) return write_unusual(ctx, whole);
  send_head(ctx, whole, whole.body.size(), framing::counted, {}, std::move(whole.body));
  finish_response(ctx);
}

[[gnu::noinline, gnu::flatten]] void server_connection::write_unusual(context& ctx, response& whole) {
  std::optional<std::uint64_t> length = known_length(whole);
  const bool has_more = whole.streamed || !whole.trailers.empty();
  const std::optional<framing> rest = write_head(ctx, open_.front(), whole, length, whole.body);
  if (!rest) return update(ctx);
  if (has_more) [[unlikely]] {
    body_out_.begin(*rest, length.value_or(0));
    body_out_.write_rest(ctx, whole);
  }
  finish_response(ctx);
  if (input_ == input_state::switched && whole.next_protocol) [[unlikely]] {
    start_next_protocol(ctx.channel(), std::move(*whole.next_protocol));
    ctx.pipeline().remove_from(ctx);
  }
}

void server_connection::write(context& ctx, response_head&& head) {
  if (!head.has_body) return write(ctx, response(std::move(head)));
  if (!admits_response()) return;
  std::optional<std::uint64_t> length;
  bytes none;
  const std::optional<framing> rest = write_head(ctx, open_.front(), head, length, none);
  if (input_ == input_state::switched) return finish_response(ctx);
  if (rest) body_out_.begin(*rest, length.value_or(0));
  update(ctx);
}

void server_connection::end_body(context& ctx, const headers& trailers) {
  if (input_ == input_state::switched || has_closed_) return;
  body_out_.end(ctx, trailers);
  finish_response(ctx);
}

[[gnu::always_inline]] inline void server_connection::finish_response(context& ctx) {
  const bool was_last = open_.front().is_last;
  open_.size() == 1 ? open_.clear() : (void)open_.erase(open_.begin());
  if (input_ == input_state::switched) [[unlikely]] {
    body_out_.begin(framing::bare);
  } else if (was_last) [[unlikely]] {
    end_connection(ctx);
  } else if (!open_.empty() || refusal_) [[unlikely]] {
    send_own_answers(ctx);
  }
  if (!is_reading_) update(ctx);
}

void server_connection::give_go_ahead(context& ctx, std::uint32_t number) {
  if (const std::uint32_t earlier = number - oldest_number(); earlier < open_.size())
    open_[earlier].has_go_ahead = true;
  send_own_answers(ctx);
  update(ctx);
}

[[gnu::noinline]] void server_connection::send_own_answers(context& ctx) {
  if (body_out_.is_writing()) return;
  if (!open_.empty()) {
    if (open_.front().has_go_ahead && open_.front().awaits_go_ahead) write(ctx, response(100));
  } else if (refusal_) {
    // The write may first let in another thread's answer, which must find no request to take.
    has_closed_ = true;
    open_request refused{.is_head = refuses_head_method_, .is_last = true};
    response answer = response::for_error(*std::exchange(refusal_, std::nullopt));
    std::optional<std::uint64_t> length = answer.body.size();
    write_head(ctx, refused, answer, length, answer.body);
    end_connection(ctx);
  }
}

[[gnu::noinline]] void server_connection::end_connection(context& ctx) {
  input_ = input_state::ended;
  has_closed_ = true;
  open_.clear();
  refusal_.reset();
  ctx.close();
}

void server_connection::check_close() const {
  if (input_ != input_state::switched) body_out_.require_outside("close");
}

}  // namespace sluice::http::detail
