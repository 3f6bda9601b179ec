#include <sluice/bootstrap/client_bootstrap.hpp>

#include <sluice/base/require.hpp>

#include "bootstrap/in_turn.hpp"
#include "transport/connect/connector.hpp"
#include "transport/connect/proxied.hpp"

namespace sluice {
namespace {

/// Makes a request lead to the first proxy, and from each to the next.
void divert(detail::connect_request& request, const std::vector<proxy_hop>& proxies) {
  detail::check_proxied(request.remote);
  request.behind_proxy = std::exchange(request.remote, proxies.front().server);
  request.build = [proxies, destination = *request.behind_proxy,
                   build = std::move(request.build)](pipeline& handlers) {
    handlers.channel().set(remote_name, detail::proxied_name(destination));
    for (std::size_t next = 1; const proxy_hop& each : proxies) {
      each.add_handlers(handlers, next < proxies.size() ? proxies[next].server : destination);
      ++next;
    }
    if (build) build(handlers);
  };
}

}  // namespace

client_bootstrap& client_bootstrap::pipeline(pipeline_builder build) {
  build_ = std::move(build);
  return *this;
}

client_bootstrap& client_bootstrap::extend_pipeline(pipeline_builder more) {
  build_ = detail::in_turn(std::move(build_), std::move(more));
  return *this;
}

client_bootstrap& client_bootstrap::options(const channel_options& for_connections) {
  options_ = for_connections;
  return *this;
}

client_bootstrap& client_bootstrap::socket(socket_options for_connections) {
  socket_ = std::move(for_connections);
  return *this;
}

client_bootstrap& client_bootstrap::connect_timeout(duration timeout) {
  timeout_ = timeout;
  return *this;
}

client_bootstrap& client_bootstrap::attempt_delay(duration delay) {
  attempt_delay_ = delay;
  return *this;
}

client_bootstrap& client_bootstrap::resolver(std::shared_ptr<sluice::resolver> for_names) {
  resolver_ = std::move(for_names);
  return *this;
}

client_bootstrap& client_bootstrap::local_address(const address& local) {
  local_ = local;
  return *this;
}

client_bootstrap& client_bootstrap::through(proxy_hop proxy) {
  if (!proxy.add_handlers) throw error(std::errc::invalid_argument, "use a proxy", "it has no add_handlers");
  if (!proxies_.empty()) detail::check_proxied(proxy.server);
  proxies_.push_back(std::move(proxy));
  return *this;
}

client_bootstrap client_bootstrap::on(event_loop& loop) const {
  client_bootstrap copy = *this;
  copy.loops_ = &loop;
  return copy;
}

future<channel> client_bootstrap::connect(const endpoint& remote) const {
  const result<void> has_host = detail::check_has_host(remote);
  return has_host ? start(remote, nullptr) : failed_future<channel>(has_host.error());
}

future<channel> client_bootstrap::adopt(std::unique_ptr<channel_driver> driver) const {
  if (!driver)
    return failed_future<channel>(
        error(std::errc::invalid_argument, "adopt a driver", "the pointer is null"));
  return start(endpoint(address()), std::move(driver));
}

future<channel> client_bootstrap::adopt(descriptor socket) const {
  return start(endpoint(address()), nullptr, std::move(socket));
}

future<channel> client_bootstrap::start(const endpoint& remote, std::unique_ptr<channel_driver> driver,
                                        std::optional<descriptor> adopted) const try {
  checked_timeout(timeout_, "connect_timeout", "connect");
  detail::connect_request request{.remote = remote,
                                  .local = local_,
                                  .timeout = timeout_,
                                  .attempt_delay = attempt_delay_,
                                  .names = resolver_,
                                  .socket = socket_,
                                  .options = options_,
                                  .build = build_,
                                  .driver = std::move(driver),
                                  .adopted = std::move(adopted)};
  if (!proxies_.empty() && !request.driver && !request.adopted) divert(request, proxies_);
  return detail::connect_on(detail::loop_core::of(loops_->next()), std::move(request));
} catch (...) {
  return failed_future<channel>(error::from_current_exception("connect " + remote.to_string()));
}

future<channel> client_bootstrap::connect(std::string_view host_and_port) const {
  const result<endpoint> remote = endpoint::parse(host_and_port);
  return remote ? connect(*remote) : failed_future<channel>(remote.error());
}

future<channel> client_bootstrap::connect(std::string_view host, int port) const {
  const result<endpoint> remote = endpoint::parse(host, port);
  return remote ? connect(*remote) : failed_future<channel>(remote.error());
}

}  // namespace sluice
