#include <sluice/bootstrap/relay.hpp>

#include <sluice/base/log.hpp>

#include "channel/channel_core.hpp"

namespace sluice {
namespace {

/// Keeps one end of a relay waiting until the two are joined.
struct waiting_end {
  explicit waiting_end(const channel& end) : pause(end.pause_reading()), work(end.begin_work()) {}

  read_pause pause;
  work_token work;  // A shutdown must not take a client that waits for one that is idle.
};

using waiting_ends = std::shared_ptr<std::vector<waiting_end>>;

waiting_ends waiting_from_now(const channel& near) {
  auto waiting = std::make_shared<std::vector<waiting_end>>();
  waiting->emplace_back(near);
  return waiting;
}

future<void> give_up(const channel& near, const error& cause) {
  if (near.is_open()) log(log_level::warning, near.to_string() + ": " + cause.message());
  near.fail(cause);
  return failed_future<void>(cause);
}

future<void> answer_and_join(const channel& near, const result<channel>& far, relay_answer& answer) {
  try {
    if (answer && near.is_open()) answer(far);
  } catch (...) {
    const error cause = error::from_current_exception("answer a relay's client");
    if (far) far->fail(cause);
    return give_up(near, cause);
  }
  if (!far && !answer) return give_up(near, far.error());
  if (!far) {
    near.close();
    return failed_future<void>(far.error());
  }
  return join(near, *far);
}

future<void> relay_when(const future<channel>& connected, const channel& near, waiting_ends waiting,
                        relay_answer answer) {
  const auto done = std::make_shared<promise<void>>(&near.loop());
  auto finish = [near, done, waiting = std::move(waiting),
                 answer = std::move(answer)](const result<channel>& far) mutable {
    answer_and_join(near, far, answer).on_complete([done](const result<void>& how) {
      done->set_result(how);
    });
    waiting->clear();
  };
  // On the loop, no step can overtake another.
  detail::channel_core::of(near).run_on_loop(
      [near, connected, finish = std::move(finish)](auto& /*core*/) mutable {
        subscription gives_up =
            near.closed().subscribe([connected](const result<void>& /*how*/) { connected.cancel(); });
        connected.on_complete([finish = std::move(finish), gives_up = std::move(gives_up)](
                                  const result<channel>& far) mutable { finish(far); });
      });
  return done->get_future();
}

}  // namespace

future<void> relay(const channel& near, const client_bootstrap& far, const endpoint& remote,
                   relay_answer answer) {
  const waiting_ends waiting = waiting_from_now(near);
  client_bootstrap beside = far.on(near.loop());
  beside.extend_pipeline([waiting](pipeline& handlers) { waiting->emplace_back(handlers.channel()); });
  return relay_when(beside.connect(remote), near, waiting, std::move(answer));
}

future<void> relay(const channel& near, const client_bootstrap& far, std::string_view host_and_port,
                   relay_answer answer) {
  const result<endpoint> remote = endpoint::parse(host_and_port);
  if (remote) return relay(near, far, *remote, std::move(answer));
  return relay_when(failed_future<channel>(remote.error()), near, waiting_from_now(near), std::move(answer));
}

}  // namespace sluice
