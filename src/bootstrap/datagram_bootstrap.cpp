#include <sluice/bootstrap/datagram_bootstrap.hpp>

#include <algorithm>

#include <sluice/loop/combinators.hpp>

#include "bootstrap/binding.hpp"
#include "bootstrap/in_turn.hpp"
#include "transport/adoption/adopted.hpp"
#include "transport/connect/connector.hpp"
#include "transport/datagram/datagram_sockets.hpp"
#include "transport/start_on.hpp"

namespace sluice {
namespace {

using detail::channel_role;
using detail::loop_core;

/// Unlike `then`, it needs no turn of the caller's executor, which may wait for it.
future<channel> only_channel_of(const future<server>& opened) {
  auto& source = detail::future_access::state_of(opened);
  promise<channel> done(source.home());
  future<channel> outcome = done.get_future();
  source.listen(nullptr, [opened, done = std::move(done)]() mutable {
    const result<server>& running = opened.wait();
    if (!running) return (void)done.set_error(running.error());
    if (!done.set_value(running->listeners().front())) (void)running->close();
  });
  return outcome;
}

}  // namespace

datagram_bootstrap& datagram_bootstrap::pipeline(pipeline_builder build) {
  build_ = std::move(build);
  return *this;
}

datagram_bootstrap& datagram_bootstrap::extend_pipeline(pipeline_builder more) {
  build_ = detail::in_turn(std::move(build_), std::move(more));
  return *this;
}

datagram_bootstrap& datagram_bootstrap::options(const channel_options& for_channels) {
  options_ = for_channels;
  return *this;
}

datagram_bootstrap& datagram_bootstrap::socket(datagram_options for_sockets) {
  socket_ = std::move(for_sockets);
  return *this;
}

datagram_bootstrap& datagram_bootstrap::resolver(std::shared_ptr<sluice::resolver> for_names) {
  resolver_ = std::move(for_names);
  return *this;
}

datagram_bootstrap& datagram_bootstrap::local_address(const address& local) {
  local_ = local;
  return *this;
}

datagram_bootstrap datagram_bootstrap::on(event_loop& loop) const {
  datagram_bootstrap copy = *this;
  copy.loops_ = &loop;
  copy.group_ = nullptr;
  return copy;
}

future<server> datagram_bootstrap::serve(std::vector<std::unique_ptr<channel_driver>> drivers) const {
  detail::check(options_);
  std::vector<detail::planned_channel> plan;
  for (auto& driver : drivers) {
    loop_core& loop = loop_core::of(drivers.size() == 1 ? loops_->next() : (*group_)[plan.size()]);
    if (loop.stage() != detail::shutdown_stage::running)
      throw error(errc::stopped, "bind " + driver->traits().local.to_string());
    plan.push_back(detail::planned_channel::of(loop, std::move(driver), options_, channel_role::accepted));
  }
  return detail::open_server(std::move(plan), build_);
}

future<channel> datagram_bootstrap::open_client(executor& loop, const endpoint& remote,
                                                std::unique_ptr<channel_driver> driver) const {
  detail::connect_request request{.remote = remote, .options = options_, .build = build_};
  request.driver = std::move(driver);
  return detail::connect_on(loop_core::of(loop), std::move(request));
}

future<channel> datagram_bootstrap::bind(const address& where) const try {
  return only_channel_of(serve(detail::bind_datagrams(where, 1, socket_)));
} catch (...) {
  return detail::failed_bind<channel>(*loops_, error::from_current_exception("bind"));
}

future<channel> datagram_bootstrap::bind(std::string_view host_and_port) const {
  const result<address> where = address::parse(host_and_port);
  return where ? bind(*where) : detail::failed_bind<channel>(*loops_, where.error());
}

future<channel> datagram_bootstrap::bind(std::string_view host, int port) const {
  const result<address> where = address::parse(host, port);
  return where ? bind(*where) : detail::failed_bind<channel>(*loops_, where.error());
}

future<server> datagram_bootstrap::bind_per_loop(const address& where) const try {
  return serve(detail::bind_datagrams(where, group_ != nullptr ? group_->size() : 1, socket_));
} catch (...) {
  return detail::failed_bind<server>(*loops_, error::from_current_exception("bind"));
}

future<server> datagram_bootstrap::bind_per_loop(std::string_view host_and_port) const {
  const result<address> where = address::parse(host_and_port);
  return where ? bind_per_loop(*where) : detail::failed_bind<server>(*loops_, where.error());
}

future<server> datagram_bootstrap::bind_per_loop(std::string_view host, int port) const {
  const result<address> where = address::parse(host, port);
  return where ? bind_per_loop(*where) : detail::failed_bind<server>(*loops_, where.error());
}

future<channel> datagram_bootstrap::adopt(descriptor socket) const try {
  std::vector<std::unique_ptr<channel_driver>> one;
  one.push_back(detail::adopt_datagrams(std::move(socket), socket_));
  const address peer = one.front()->traits().remote;
  return peer != address() ? open_client(loops_->next(), endpoint(peer), std::move(one.front()))
                           : only_channel_of(serve(std::move(one)));
} catch (...) {
  return failed_future<channel>(error::from_current_exception("adopt a datagram socket"));
}

future<channel> datagram_bootstrap::connect(const endpoint& remote) const try {
  const std::string doing = "connect " + remote.to_string();
  detail::refuse_in_simulation(doing, "datagrams");
  if (const result<void> has_host = detail::check_has_host(remote); !has_host) throw has_host.error();
  loop_core& loop = loop_core::of(loops_->next());
  if (!remote.has_name()) {
    return open_client(loop, remote, detail::connect_datagrams({remote.literal()}, local_, socket_));
  }
  return detail::start_on<channel>(loop, doing, [own = *this, remote, &loop] {
    return resolve(remote.to_string(), loop, own.resolver_)
        .then([own, remote, &loop](sluice::resolver::addresses found) {
          // The IPv6 ones come first, and move to the back.
          std::ranges::rotate(found, std::ranges::find(found, address::family::ipv4, &address::kind));
          return own.open_client(loop, remote, detail::connect_datagrams(found, own.local_, own.socket_));
        });
  });
} catch (...) {
  return failed_future<channel>(error::from_current_exception("connect " + remote.to_string()));
}

future<channel> datagram_bootstrap::connect(std::string_view host_and_port) const {
  const result<endpoint> remote = endpoint::parse(host_and_port);
  return remote ? connect(*remote) : failed_future<channel>(remote.error());
}

future<channel> datagram_bootstrap::connect(std::string_view host, int port) const {
  const result<endpoint> remote = endpoint::parse(host, port);
  return remote ? connect(*remote) : failed_future<channel>(remote.error());
}

}  // namespace sluice
