#include <sluice/bootstrap/tunnel.hpp>

#include <sluice/base/log.hpp>

namespace sluice {
namespace {

/// Keeps both ends of a tunnel waiting until the connect is over.
class pending_tunnel {
 public:
  pending_tunnel(const channel& near, tunnel_answer answer)
      : near_(near), answer_(std::move(answer)), done_(std::make_shared<promise<void>>(&near.loop())) {}

  void pause_far_end(const channel& far) { far_pause_ = far.pause_reading(); }

  static future<void> await(const std::shared_ptr<pending_tunnel>& self, const future<channel>& connected) {
    self->gives_up_ =
        self->near_.closed().subscribe([connected](const result<void>& /*how*/) { connected.cancel(); });
    connected.on_complete([self](const result<channel>& far) { self->finish(far); });
    return self->done_->get_future();
  }

 private:
  void finish(const result<channel>& far) {
    try {
      if (answer_ && near_.is_open()) answer_(far);
      far ? relay(*far) : give_up(far.error(), static_cast<bool>(answer_));
    } catch (...) {
      const error cause = error::from_current_exception("answer a tunnel's client");
      if (far) far->fail(cause);
      give_up(cause, false);
    }
    gives_up_ = {};
    if (far) far_pause_.release();  // After a cancel from a worker, the loop may still be setting it.
    near_pause_.release();
    work_.release();
  }

  void relay(const channel& far) {
    join(near_, far).on_complete([done = done_](const result<void>& how) { done->set_result(how); });
  }

  void give_up(const error& cause, bool has_told_client) {
    if (!has_told_client && near_.is_open())
      log(log_level::warning, near_.to_string() + ": " + cause.message());
    has_told_client ? near_.close() : near_.fail(cause);
    done_->set_error(cause);
  }

  channel near_;
  tunnel_answer answer_;
  std::shared_ptr<promise<void>> done_;
  read_pause near_pause_ = near_.pause_reading();
  work_token work_ =
      near_.begin_work();  // A shutdown must not take a client that waits for one that is idle.
  read_pause far_pause_;
  subscription gives_up_;
};

}  // namespace

future<void> tunnel(const channel& near, const client_bootstrap& far, const endpoint& remote,
                    tunnel_answer answer) {
  const auto pending = std::make_shared<pending_tunnel>(near, std::move(answer));
  client_bootstrap beside = far.on(near.loop());
  beside.extend_pipeline([pending](pipeline& handlers) { pending->pause_far_end(handlers.channel()); });
  return pending_tunnel::await(pending, beside.connect(remote));
}

future<void> tunnel(const channel& near, const client_bootstrap& far, std::string_view host_and_port,
                    tunnel_answer answer) {
  const result<endpoint> remote = endpoint::parse(host_and_port);
  if (remote) return tunnel(near, far, *remote, std::move(answer));
  return pending_tunnel::await(std::make_shared<pending_tunnel>(near, std::move(answer)),
                               failed_future<channel>(remote.error()));
}

}  // namespace sluice
