// An exchange's route, and the coroutine that runs it.

#include "http/routing/route_service.hpp"

namespace sluice::http::detail {

task<response> await_answer(future<response> answer) { co_return co_await answer; }

/// A loop whose shutdown runs out of time destroys its coroutines. That is not a route dropping its request.
class shutdown_notice {
 public:
  /// `held` is the handle's own, which the route may have moved elsewhere by then.
  explicit shutdown_notice(const std::shared_ptr<exchange_state>& held) noexcept : held_(&held) {}
  shutdown_notice(const shutdown_notice&) = delete;
  shutdown_notice& operator=(const shutdown_notice&) = delete;
  ~shutdown_notice() {
    if (held_ != nullptr && *held_) (*held_)->fail(status_error(503));
  }

  void dismiss() noexcept { held_ = nullptr; }

 private:
  const std::shared_ptr<exchange_state>* held_;
};

exchange_state::exchange_state(route_service& owner, context& ctx, request&& asked)
    : owner_(owner),
      ctx_(ctx),
      home_(ctx.loop()),
      connection_(ctx.channel()),
      asked_(std::move(asked)),
      done_(&home_) {
  if (!asked_.has_body) body_.end({});
  asked_.shrink_to_fit();  // Now, before the route has taken views of it.
}

/// It keeps the routes alive, and with them what the route's function has captured.
task<> exchange_state::run_coroutine(std::shared_ptr<exchange_state> self,
                                     std::shared_ptr<const route_table> /*routes*/,
                                     const route_form* chosen) {
  exchange handle(self);
  shutdown_notice notice(handle.state_);
  try {
    // Answers that wait for their turn must not pile up.
    while (!self->is_answered() && !self->has_turn_ && self->owner_.is_congested()) {
      self->owner_.note_held_up();
      co_await self->may_start_.emplace(&self->home_).get_future();
    }
    const auto* const deferred = std::get_if<deferred_route>(chosen);
    if (!self->is_answered() && deferred != nullptr) {
      request whole = self->asked_.share();
      self->asked_.body = {};
      response given = co_await (*deferred)(whole);
      require_final(given);
      self->send(std::move(given));
    } else if (!self->is_answered()) {
      co_await std::get<streaming_route> (*chosen)(handle);
    }
    if (handle.state_ && self->stage_ == stage::streaming) self->finish({});
  } catch (...) {
    self->fail(error::from_current_exception(""));
  }
  notice.dismiss();
}

void exchange_state::wake_route() {
  if (auto waiting = std::exchange(may_start_, std::nullopt)) waiting->set_value();
}

void exchange_state::run(const route_form& chosen) {
  if (const auto* detached = std::get_if<detached_route>(&chosen)) {
    try {
      return (*detached)(exchange(shared_from_this()));
    } catch (...) {
      return fail(error::from_current_exception(""));
    }
  }
  if (std::holds_alternative<deferred_route>(chosen)) body_.end({});
  unstarted_ = &chosen;
  if (body_.has_ended()) return start_coroutine();

  // A body that is in the same read as its head goes first. The route then reads it with no waiting, and the
  // next request is not left for another turn.
  const result<void> taken = home_.try_execute([self = shared_from_this()] { self->start_coroutine(); });
  if (!taken) fail(taken.error());
}

void exchange_state::start_coroutine() {
  const route_form* const chosen = std::exchange(unstarted_, nullptr);
  if (chosen == nullptr || is_answered()) return;
  coroutine_ = start_now(run_coroutine(shared_from_this(), owner_.routes(), chosen));
  if (stage_ == stage::cancelled) coroutine_.cancel();
}

}  // namespace sluice::http::detail
