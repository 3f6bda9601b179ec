#include "http/routing/route_service.hpp"

namespace sluice::http::detail {
namespace {

bool may_overlap(const request_head& head) noexcept {
  return !head.has_body && (head.method() == "GET" || head.method() == "HEAD" || head.method() == "OPTIONS");
}

}  // namespace

route_service::route_service(context& ctx, const std::shared_ptr<const route_table>& routes)
    : ctx_(ctx), routes_(with_own_count(routes)) {}

bool route_service::ignores(std::uint32_t number) const noexcept {
  return first_ignored_ && !is_before(number, *first_ignored_);
}

void route_service::ignore_from(std::uint32_t number) noexcept {
  if (!ignores(number)) first_ignored_ = number;
  if (waiting_ && ignores(waiting_->number)) waiting_.reset();
  if (unfinished_ && ignores(unfinished_->message().number)) unfinished_.reset();
}

void route_service::accept(request_head&& head) {
  if (ignores(head.number)) return;
  if (open_.empty() || (may_overlap(head) && may_overlap(open_.front()->asked())))
    return start(std::move(head));
  waiting_.emplace(std::move(head)).shrink_to_fit();
  advance();
}

void route_service::start(request_head&& head) {
  request asked(std::move(head));
  const auto send = [&](response&& answer) { open(std::move(asked))->send(std::move(answer)); };
  if (const route_form* const later = dispatch(*routes_, ctx_, asked, send)) run(std::move(asked), *later);
}

void route_service::run(request&& asked, const route_form& chosen) {
  const bool streams =
      std::holds_alternative<streaming_route>(chosen) || std::holds_alternative<detached_route>(chosen);
  asked.has_body && !streams ? gather(std::move(asked), chosen) : open(std::move(asked))->run(chosen);
}

void route_service::gather(request&& asked, const route_form& chosen) {
  route_of_unfinished_ = &chosen;
  if (!unfinished_.emplace(std::move(asked), routes_->options.max_body).begin(ctx_)) refuse_gathered();
}

void route_service::refuse_gathered() {
  message_gatherer<request> refused = *std::exchange(unfinished_, std::nullopt);
  open(std::move(refused.message()))
      ->send(response::for_error(refused.too_large()).with("Connection", "close"));
}

void route_service::run_gathered(headers trailers) {
  request whole = unfinished_->finish(std::move(trailers));
  unfinished_.reset();
  const auto* const immediate = std::get_if<immediate_route>(route_of_unfinished_);
  if (immediate == nullptr) return open(std::move(whole))->run(*route_of_unfinished_);
  response answer = answer_of(*immediate, ctx_, whole);
  if (!ctx_.is_writable()) return open(std::move(whole))->send(std::move(answer));
  write_at_once(*routes_, ctx_, whole, std::move(answer), [this](std::uint32_t next) { ignore_from(next); });
}

std::shared_ptr<exchange_state> route_service::open(request&& asked) {
  newest_ = asked.number;
  skipped_ = 0;
  const std::shared_ptr<exchange_state>& added =
      open_.emplace_back(make_pooled_shared<exchange_state>(*this, ctx_, std::move(asked)));
  if (open_.size() == 1 && ctx_.is_writable()) added->take_turn();
  return added;
}

std::shared_ptr<exchange_state> route_service::receiver() const noexcept {
  return !open_.empty() && open_.front()->is_receiving() ? open_.front() : nullptr;
}

void route_service::receive(bytes piece) {
  if (unfinished_) return unfinished_->add(std::move(piece)) ? void() : refuse_gathered();
  if (const std::shared_ptr<exchange_state> to = receiver()) return to->receive(std::move(piece));
  skipped_ += piece.size();
  if (skipped_ <= routes_->options.max_body || first_ignored_) return;
  ignore_from(newest_ + 1);
  ctx_.write(refusal{.request = newest_, .cause = status_error(413)});
}

void route_service::receive_end(headers trailers) {
  if (unfinished_) return run_gathered(std::move(trailers));
  if (const std::shared_ptr<exchange_state> to = receiver()) to->receive_end(std::move(trailers));
}

void route_service::wake_writers() {
  if (open_.empty() || !ctx_.is_writable()) return;
  open_.front()->wake_writers();
  advance();
}

void route_service::note_shutdown() {
  is_shutting_down_ = true;
  // A copy, since an answer that ends leaves the list.
  for (const std::shared_ptr<exchange_state>& each : exchange_list(open_)) each->note_shutdown();
}

void route_service::forget(std::uint32_t number, const error& cause) {
  ignore_from(number);
  if (!open_.empty() && open_.back()->asked().number == number) {
    const std::shared_ptr<exchange_state> failed = std::move(open_.back());
    open_.pop_back();
    failed->cancel(cause);
  }
  advance();
}

void route_service::cancel_all(const error& cause) {
  waiting_.reset();
  unfinished_.reset();
  for (const std::shared_ptr<exchange_state>& each : std::exchange(open_, {})) each->cancel(cause);
}

void route_service::advance() {
  if (std::exchange(is_advancing_, true)) return;
  while (!open_.empty() || (waiting_ && ctx_.channel().is_open())) {
    if (open_.empty()) {
      start(*std::exchange(waiting_, std::nullopt));
      continue;
    }
    const std::shared_ptr<exchange_state> oldest = open_.front();
    if (ctx_.is_writable()) oldest->take_turn();
    if (!oldest->is_written() || open_.empty()) break;
    open_.pop_front();
  }
  is_advancing_ = false;
  if (has_held_up_) look_at_held_up();
  const bool must_wait = waiting_ || holds_too_much_ || (!open_.empty() && open_.front()->is_full());
  must_wait ? ctx_.suspend_input() : ctx_.resume_input();
}

void route_service::look_at_held_up() {
  // Not `set_held_bytes`: that would make the channel unwritable for the very answer that these are waiting
  // for.
  constexpr std::size_t most_held = std::size_t{64} << 10;
  std::size_t held = 0;
  for (const std::shared_ptr<exchange_state>& each : open_) held += each->held_size();
  holds_too_much_ = held > most_held;
  has_held_up_ = held != 0 || is_congested();
  if (is_congested()) return;
  for (const std::shared_ptr<exchange_state>& each : open_) each->wake_route();
}

}  // namespace sluice::http::detail
