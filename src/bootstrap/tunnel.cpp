#include <sluice/bootstrap/tunnel.hpp>

#include <sluice/base/log.hpp>

namespace sluice {
namespace {

void give_up(const channel& near, const error& cause) {
  if (near.is_open()) log(log_level::warning, near.to_string() + ": " + cause.message());
  near.fail(cause);
}

}  // namespace

future<void> tunnel(const channel& near, const client_bootstrap& far, const endpoint& remote) {
  const auto done = std::make_shared<promise<void>>(&near.loop());
  // The token is for a shutdown, which must not take a client that waits for one that is idle.
  auto claims = std::make_pair(near.pause_reading(), near.begin_work());
  const future<channel> connected =
      far.on(near.loop())
          .extend_pipeline([near, done](pipeline& handlers) {
            join(near, handlers.channel()).on_complete([done](const result<void>& how) {
              done->set_result(how);
            });
          })
          .connect(remote);
  subscription gives_up =
      near.closed().subscribe([connected](const result<void>& /*how*/) { connected.cancel(); });
  connected.on_complete([near, done, claims = std::move(claims),
                         gives_up = std::move(gives_up)](const result<channel>& outcome) {
    if (outcome) return;
    give_up(near, outcome.error());
    done->set_error(outcome.error());
  });
  return done->get_future();
}

future<void> tunnel(const channel& near, const client_bootstrap& far, std::string_view host_and_port) {
  const result<endpoint> remote = endpoint::parse(host_and_port);
  if (remote) return tunnel(near, far, *remote);
  give_up(near, remote.error());
  return failed_future<void>(remote.error());
}

}  // namespace sluice
