#include <sluice/bootstrap/tunnel.hpp>

#include <sluice/base/log.hpp>

#include "channel/channel_core.hpp"

namespace sluice {
namespace {

struct ends_joined {};

/// Keeps one end of a tunnel waiting until the two are joined. A pause alone is not enough: an end of
/// input that has reached the last handler goes on, even if what that then passes on has to wait.
class waiting_end final : public observer<ends_joined> {
 public:
  explicit waiting_end(const channel& end) : pause_(end.pause_reading()), work_(end.begin_work()) {}

  void on_event(context& ctx, const ends_joined& /*event*/) override { ctx.pipeline().remove(ctx); }
  void on_removed(context& /*ctx*/) override {
    pause_.release();
    work_.release();
  }

 private:
  read_pause pause_;
  work_token work_;  // A shutdown must not take a client that waits for one that is idle.
};

future<void> give_up(const channel& near, const error& cause) {
  if (near.is_open()) log(log_level::warning, near.to_string() + ": " + cause.message());
  near.fail(cause);
  return failed_future<void>(cause);
}

future<void> answer_and_relay(const channel& near, const result<channel>& far, tunnel_answer& answer) {
  try {
    if (answer && near.is_open()) answer(far);
  } catch (...) {
    const error cause = error::from_current_exception("answer a tunnel's client");
    if (far) far->fail(cause);
    return give_up(near, cause);
  }
  if (!far && !answer) return give_up(near, far.error());
  if (!far) {
    near.close();
    return failed_future<void>(far.error());
  }
  future<void> relayed = join(near, *far);
  for (const channel& end : {near, *far}) end.pass_event(ends_joined());
  return relayed;
}

future<void> tunnel_when(const future<channel>& connected, const channel& near, tunnel_answer answer) {
  const auto done = std::make_shared<promise<void>>(&near.loop());
  auto finish = [near, done, answer = std::move(answer)](const result<channel>& far) mutable {
    answer_and_relay(near, far, answer).on_complete([done](const result<void>& how) {
      done->set_result(how);
    });
  };
  // The pause begins at once. The rest is done on the loop, where no step can overtake another.
  detail::channel_core::of(near).run_on_loop(
      [near, connected, waiting = waiting_end(near), finish = std::move(finish)](auto& /*core*/) mutable {
        if (near.state() != channel_state::closed) near.pipeline().add(std::move(waiting));
        subscription gives_up =
            near.closed().subscribe([connected](const result<void>& /*how*/) { connected.cancel(); });
        connected.on_complete([finish = std::move(finish), gives_up = std::move(gives_up)](
                                  const result<channel>& far) mutable { finish(far); });
      });
  return done->get_future();
}

}  // namespace

future<void> tunnel(const channel& near, const client_bootstrap& far, const endpoint& remote,
                    tunnel_answer answer) {
  client_bootstrap beside = far.on(near.loop());
  beside.extend_pipeline([](pipeline& handlers) { handlers.add(waiting_end(handlers.channel())); });
  return tunnel_when(beside.connect(remote), near, std::move(answer));
}

future<void> tunnel(const channel& near, const client_bootstrap& far, std::string_view host_and_port,
                    tunnel_answer answer) {
  const result<endpoint> remote = endpoint::parse(host_and_port);
  if (remote) return tunnel(near, far, *remote, std::move(answer));
  return tunnel_when(failed_future<channel>(remote.error()), near, std::move(answer));
}

}  // namespace sluice
