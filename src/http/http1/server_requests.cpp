// A server's connection: reading requests, and deciding when to.

#include <sluice/base/log.hpp>
#include <sluice/http/status.hpp>

#include "http/http1/server_connection.hpp"

namespace sluice::http::detail {

namespace {

bool has_output_under_way(const channel& connection) {
  return connection.queued_bytes() != 0 || connection.sent_bytes() != connection.acknowledged_bytes();
}

}  // namespace

server_connection::server_connection(const server_options& options)
    : options_(options), clock_(options_, *this) {
  check(options);
}

/// Every request takes this way, so its usual steps are inlined, and the others are kept out.
[[gnu::flatten]] void server_connection::read(context& ctx, bytes& input) {
  is_reading_ = true;
  try {
    while (!input.empty() && input_ == input_state::open) {
      const std::size_t size_before = input.size();
      body_in_.is_reading() ? read_body(ctx, input) : read_head(ctx, input);
      if (input.size() == size_before || !ctx.may_deliver() || must_wait()) break;
    }
  } catch (const error& cause) {
    fail_input(ctx, cause);
  }
  is_reading_ = false;
  if (input_ == input_state::ended) input = {};
  update(ctx);
  if (!ctx.may_deliver()) ctx.unread(std::exchange(input, {}));
}

[[gnu::always_inline]] inline void server_connection::read_head(context& ctx, bytes& input) {
  // Some clients send an empty line behind a body.
  if (input.view().front() == '\r') [[unlikely]] {
    if (input.size() == 1) return;
    if (input.view()[1] == '\n') return input.skip(2);
  }
  has_part_of_head_ = true;
  if (!parser_.parse_request(input.view(), options_.max_request_line, options_.max_head)) return;

  request_head head = parser_.take_request(input);
  const framing_facts& facts = parser_.facts();
  const bool is_old = head.version == version::http_1_0;
  const bool is_connect = head.method() == "CONNECT";
  head.has_body = facts.is_chunked || facts.content_length != 0;
  if (head.has_body) {
    if (is_connect) throw status_error(400, "CONNECT has no body");
    facts.is_chunked ? body_in_.expect_chunks() : body_in_.expect_length(facts.content_length);
  }
  const open_request asked{
      .is_head = head.method() == "HEAD",
      .is_connect = is_connect,
      .is_old = is_old,
      // What a client has sent ahead for a tunnel must not pass for requests.
      .is_last = is_connect || facts.asks_close || (is_old && !facts.asks_keep_alive),
      .may_switch = is_connect || (facts.asks_upgrade && facts.has(notable::upgrade) && !is_old),
      .awaits_go_ahead = head.has_body && head.expects_continue()};
  open_.push_back(asked);
  if (is_draining_) [[unlikely]] {
    choose_last_request(input);
  }
  head.number = next_number_++;
  has_part_of_head_ = false;
  parser_.reset();
  ctx.pass(std::move(head));
}

/// In a shutdown, a request gets `Connection: close` unless the client has sent another behind it already.
[[gnu::noinline]] void server_connection::choose_last_request(const bytes& rest) {
  const framing_facts& facts = parser_.facts();
  const bool has_successor = !facts.is_chunked && rest.size() > facts.content_length;
  // A client that always has one more must not prolong the shutdown.
  constexpr unsigned most_in_a_shutdown = 128;
  if (!has_successor || ++taken_while_draining_ >= most_in_a_shutdown) open_.back().is_last = true;
}

[[gnu::noinline]] void server_connection::read_body(context& ctx, bytes& input) {
  if (!open_.empty()) open_.back().awaits_go_ahead = false;
  body_reader::step taken = body_in_.next(input, options_.max_head);
  if (!taken.piece.empty()) ctx.pass(std::move(taken.piece));
  if (taken.end && input_ == input_state::open) ctx.pass(std::move(*taken.end));
}

/// Whether the next head must not be read yet. What follows a request for another protocol may not be HTTP.
[[gnu::always_inline]] inline bool server_connection::must_wait() const noexcept {
  return !open_.empty() && !body_in_.is_reading() &&
         (open_.size() >= options_.max_pipelined || open_.back().may_switch || open_.back().is_last);
}

/// Call it after anything that changes what the connection is waiting for.
[[gnu::noinline]] void server_connection::update(context& ctx) {
  if (is_reading_ || ctx.is_removed()) return;
  // After the last request, reading goes on and discards, so that a client that goes away is noticed.
  if (must_wait() && !open_.back().may_switch && open_.back().is_last) input_ = input_state::ended;
  const bool suspends = input_ == input_state::switched || (input_ == input_state::open && must_wait());
  if (std::exchange(is_suspended_, suspends) != suspends) suspends ? ctx.suspend_input() : ctx.resume_input();

  awaited what = awaited::nothing;
  if (input_ == input_state::switched) {
    what = awaited::replacement;
  } else if (input_ == input_state::open && body_in_.is_reading()) {
    if (open_.empty() || !open_.back().awaits_go_ahead) what = awaited::body;
  } else if (input_ == input_state::open && (has_part_of_head_ || open_.empty())) {
    what = has_part_of_head_ ? awaited::head : awaited::request;
  }
  is_ending_ ? update_work(ctx, what) : clock_.note(ctx, what, next_number_);
}

/// After the FIN and in a shutdown, only work keeps the channel open.
[[gnu::noinline]] void server_connection::update_work(context& ctx, awaited what) {
  // A client that was just answered may have its next request on the way. Its grace starts when it has all.
  const bool is_sending = what == awaited::request && has_output_under_way(ctx.channel());
  clock_.note(ctx, is_sending ? awaited::nothing : what, next_number_);
  const bool expects_request =
      what == awaited::request && (is_sending || ctx.grace_left(clock_.since()) > duration());
  const bool has_work = !open_.empty() || what == awaited::head || what == awaited::body || expects_request;
  if (has_work != static_cast<bool>(work_)) work_ = has_work ? ctx.begin_work() : work_token();
}

void server_connection::end_input(context& ctx, bytes& leftover) {
  is_ending_ = true;
  if (input_ == input_state::open && (body_in_.is_reading() || !leftover.empty())) {
    fail_input(ctx, status_error(400, "the request is cut short"));
  }
  if (input_ == input_state::open) input_ = input_state::ended;
  leftover = {};
  update(ctx);
}

void server_connection::drain(context& ctx) {
  is_ending_ = is_draining_ = true;
  // Once its head has gone, a response cannot say that it is the last.
  const bool is_too_late = open_.size() == 1 && body_out_.is_writing();
  if (!open_.empty() && !is_too_late && !has_part_of_head_) open_.back().is_last = true;
  update(ctx);
  constexpr auto between_looks = std::chrono::milliseconds(50);
  ctx.schedule_at_fixed_rate(between_looks, between_looks, [this, &ctx] { update(ctx); });
}

void server_connection::on_timeout(context& ctx, awaited what) {
  if (what == awaited::request) return end_connection(ctx);
  if (what == awaited::replacement) {
    const error forgotten(std::errc::timed_out, "switch protocols", "nothing has replaced the HTTP codec");
    ctx.pass_error(forgotten);
    return ctx.fail(forgotten);
  }
  fail_input(
      ctx, status_error(408, what == awaited::head ? "the head has taken too long" : "the body has stalled"));
}

[[gnu::noinline]] void server_connection::fail_input(context& ctx, const error& cause) {
  if (!body_in_.is_reading()) return refuse(ctx, next_number_, cause);
  const std::uint32_t number = next_number_ - 1;
  ctx.pass_event(request_failed{.request = number, .cause = cause});
  refuse(ctx, number, cause);
}

void server_connection::refuse(context& ctx, std::uint32_t number, const error& cause) {
  if (log_enabled(log_level::debug))
    log(log_level::debug, ctx.channel().to_string() + ": refused a request: " + cause.message());
  const std::uint32_t earlier = number - oldest_number();
  const bool is_answered = is_before(number, oldest_number());
  if (has_closed_ || (!is_answered && earlier > open_.size())) return;  // It is behind one that is refused.
  input_ = input_state::ended;
  if ((is_answered || earlier == 0) && body_out_.is_writing()) return ctx.fail(cause);
  if (is_answered) return end_connection(ctx);
  refuses_head_method_ = earlier < open_.size() && open_[earlier].is_head;
  open_.resize(earlier);
  next_number_ = number;
  refusal_ = cause;
  send_own_answers(ctx);
  update(ctx);
}

}  // namespace sluice::http::detail
