#include "http/route_service.hpp"

#include <sluice/base/log.hpp>

#include "http/own_answers.hpp"
#include "http/wire.hpp"

namespace sluice::http {
namespace detail {
namespace {

bool may_overlap(const request_head& head) noexcept {
  return !head.has_body && (head.method() == "GET" || head.method() == "HEAD" || head.method() == "OPTIONS");
}

/// Gives `now` the answer if there is one at once, and else gives `later` the route.
template <class Now, class Later>
[[gnu::always_inline]] inline void dispatch(const route_table& routes, context& ctx, request& asked, Now now,
                                            Later later) {
  const routed* found = nullptr;
  try {
    if (!routes.checks.empty()) decode_needless_escapes(asked);
    for (const auto& check : routes.checks) {
      if (std::optional<response> answer = check(asked)) return now(as_final(std::move(*answer)));
    }
    found = routes.find(asked);
    if (found == nullptr) [[unlikely]] {
      if (std::optional<response> answer = routes.answer_other_method(asked)) return now(std::move(*answer));
      if (!routes.otherwise) return now(answer_for(status_error(404)));
      found = &*routes.otherwise;
    }
    if (!found->pattern.empty()) wire::set_pattern(asked, found->pattern);
    const auto* const immediate = std::get_if<route::immediate>(&found->answer.form);
    if (immediate != nullptr && !asked.has_body) return now(as_final((*immediate)(asked)));
  } catch (...) {
    return now(answer_for_failed_route(ctx.channel(), asked, error::from_current_exception("")));
  }
  later(found->answer);
}

}  // namespace

response answer_for_failed_route(const channel& connection, const request_head& asked, const error& cause) {
  if (!status_of(cause)) {
    // Without the query, which often holds secrets.
    log(log_level::error, connection.to_string() + ": " + std::string(asked.method()) + " " +
                              std::string(asked.path()) + ": " + cause.message());
  }
  return answer_for(cause);
}

std::optional<response> apply_changes(const route_table& routes, const channel& connection,
                                      const request_head& asked, response_head& answer) {
  try {
    for (const auto& change : routes.changes) change(asked, answer);
    return std::nullopt;
  } catch (...) {
    return answer_for_failed_route(connection, asked, error::from_current_exception(""));
  }
}

bool route_service::ignores(std::uint32_t number) const noexcept {
  return first_ignored_ && !is_before(number, *first_ignored_);
}

void route_service::ignore_from(std::uint32_t number) noexcept {
  if (!ignores(number)) first_ignored_ = number;
  if (waiting_ && ignores(waiting_->number)) waiting_.reset();
}

void route_service::accept(request_head head) {
  if (ignores(head.number)) return;
  if (open_.empty() || (may_overlap(head) && may_overlap(open_.front()->asked())))
    return start(std::move(head));
  waiting_.emplace(std::move(head)).shrink_to_fit();
  advance();
}

void route_service::start(request_head head) {
  request asked(std::move(head));
  dispatch(
      *routes_, ctx_, asked, [&](response&& answer) { open(std::move(asked))->send(std::move(answer)); },
      [&](const route& answer) { open(std::move(asked))->run(answer); });
}

std::shared_ptr<exchange_state> route_service::open(request asked) {
  newest_ = asked.number;
  skipped_ = 0;
  const std::shared_ptr<exchange_state>& added =
      open_.emplace_back(std::make_shared<exchange_state>(*this, ctx_, std::move(asked)));
  if (open_.size() == 1) added->take_turn();
  return added;
}

std::shared_ptr<exchange_state> route_service::receiver() const noexcept {
  return !open_.empty() && open_.front()->is_receiving() ? open_.front() : nullptr;
}

void route_service::receive(bytes piece) {
  if (const std::shared_ptr<exchange_state> to = receiver()) return to->receive(std::move(piece));
  skipped_ += piece.size();
  if (skipped_ <= routes_->options.max_body || first_ignored_) return;
  ignore_from(newest_ + 1);
  ctx_.write(refusal{.request = newest_, .cause = status_error(413)});
}

void route_service::receive_end(headers trailers) {
  if (const std::shared_ptr<exchange_state> to = receiver()) to->receive_end(std::move(trailers));
}

void route_service::wake_writers() {
  if (!open_.empty()) open_.front()->wake_writers();
}

void route_service::note_shutdown() {
  is_shutting_down_ = true;
  // A copy, since an answer that ends leaves the list.
  for (const std::shared_ptr<exchange_state>& each : std::list(open_)) each->note_shutdown();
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
    oldest->take_turn();
    if (!oldest->is_answered() || open_.empty()) break;
    open_.pop_front();
  }
  is_advancing_ = false;

  // Not `set_held_bytes`: that would make the channel unwritable for the very answer that these are waiting
  // for.
  constexpr std::size_t most_held = std::size_t{64} << 10;
  std::size_t held = 0;
  for (const std::shared_ptr<exchange_state>& each : open_) held += each->held_size();
  const bool must_wait = waiting_ || held > most_held || (!open_.empty() && open_.front()->is_full());
  must_wait ? ctx_.suspend_input() : ctx_.resume_input();
}

}  // namespace detail

route_handler::route_handler(std::shared_ptr<const detail::route_table> routes)
    : routes_(std::move(routes)) {}
route_handler::route_handler(route_handler&& other) noexcept
    : routes_(std::move(other.routes_)), service_(std::move(other.service_)) {}
route_handler::~route_handler() = default;

detail::route_service& route_handler::service(context& ctx) {
  if (!service_) service_ = std::make_unique<detail::route_service>(ctx, routes_);
  return *service_;
}

void route_handler::on_read(context& ctx, request_head&& head) {
  if (head.has_body || (service_ && service_->is_busy())) return service(ctx).accept(std::move(head));
  request asked(std::move(head));
  const auto write = [&](response&& answer) {
    if (!routes_->changes.empty()) {
      if (auto instead = detail::apply_changes(*routes_, ctx.channel(), asked, answer))
        answer = std::move(*instead);
    }
    if (detail::wire::says_close(answer.headers)) service(ctx).ignore_from(asked.number + 1);
    ctx.write(std::move(answer));
  };
  detail::dispatch(*routes_, ctx, asked, write,
                   [&](const route& answer) { service(ctx).open(std::move(asked))->run(answer); });
}

void route_handler::on_read(context& ctx, bytes piece) { service(ctx).receive(std::move(piece)); }
void route_handler::on_read(context& ctx, body_end end) { service(ctx).receive_end(std::move(end.trailers)); }
void route_handler::on_event(context& ctx, const request_failed& failure) {
  service(ctx).forget(failure.request, failure.cause);
}

void route_handler::on_writability_changed(context& /*ctx*/) {
  if (service_) service_->wake_writers();
}

void route_handler::on_shutdown(context& ctx) { service(ctx).note_shutdown(); }

void route_handler::on_removed(context& /*ctx*/) {
  if (service_) service_->cancel_all(detail::client_has_gone());
}

}  // namespace sluice::http
