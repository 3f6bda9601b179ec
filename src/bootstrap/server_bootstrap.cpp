#include <sluice/bootstrap/server_bootstrap.hpp>

#include <atomic>
#include <memory>
#include <optional>

#include "bootstrap/binding.hpp"
#include "bootstrap/connection_factory.hpp"
#include "transport/activation.hpp"
#include "transport/adoption/adopted.hpp"
#include "transport/connect/connector.hpp"
#include "transport/in_process/in_process.hpp"
#include "transport/sockets/listener_channel.hpp"
#include "transport/sockets/sockets.hpp"

namespace sluice {

using detail::loop_core;

future<void> server::close() const {
  struct progress {
    std::atomic<std::size_t> left;
    promise<void> done;
  };
  const auto shared =
      std::make_shared<progress>(listeners_.size(), promise<void>(&listeners_.front().loop()));
  for (const channel& listener : listeners_) {
    auto* const socket = detail::listener_channel::of(detail::channel_core::of(listener));
    socket != nullptr ? socket->run_on_loop([socket](auto& /*core*/) { socket->stop_and_close(); })
                      : listener.close();
    listener.closed().on_complete([shared](const result<void>& /*outcome*/) {
      if (--shared->left == 0) shared->done.set_value();
    });
  }
  return shared->done.get_future();
}

server_bootstrap& server_bootstrap::pipeline(pipeline_builder build) {
  build_ = std::move(build);
  return *this;
}

server_bootstrap& server_bootstrap::options(const channel_options& for_connections) {
  options_ = for_connections;
  return *this;
}

server_bootstrap& server_bootstrap::socket(socket_options for_connections) {
  socket_ = std::move(for_connections);
  return *this;
}

server_bootstrap& server_bootstrap::listener_pipeline(pipeline_builder build) {
  build_listener_ = std::move(build);
  return *this;
}

server_bootstrap& server_bootstrap::listener(listener_options for_listener) {
  listener_ = std::move(for_listener);
  return *this;
}

void server_bootstrap::check(const std::string& doing) const {
  if (!build_) throw error(std::errc::invalid_argument, doing, "the bootstrap has no pipeline()");
  if (accepting_->shutting_down().is_done() || working_->shutting_down().is_done())
    throw error(errc::stopped, doing);
  detail::check(options_);
}

future<server> server_bootstrap::bind(const address& where) const try {
  check("bind " + where.to_string());
  if (where.kind() == address::family::in_process)
    return start({}, detail::listen_in_process(where, listener_.backlog));
  if (descriptor passed = detail::activated_listener_on(where)) return adopt(std::move(passed));
  const std::size_t count = listener_.per_loop ? working_->size() : 1;
  return start(detail::open_listeners(where, count, listener_, socket_), nullptr);
} catch (...) {
  return detail::failed_bind<server>(*accepting_, error::from_current_exception("bind"));
}

future<server> server_bootstrap::adopt(std::unique_ptr<channel_driver> listener) const try {
  check("adopt a listener");
  if (!listener) throw error(std::errc::invalid_argument, "adopt a listener", "the pointer is null");
  return start({}, std::move(listener));
} catch (...) {
  return failed_future<server>(error::from_current_exception("adopt a listener"));
}

future<server> server_bootstrap::adopt(descriptor listener) const try {
  const std::string doing = detail::adopting(listener);
  check(doing);
  const address::family family = detail::adopt_socket(listener, detail::socket_use::listener);
  detail::apply_options(listener.get(), family, socket_, doing);
  detail::apply_options(listener.get(), listener_.raw, doing);
  std::vector<detail::bound_socket> one;
  one.push_back({.socket = std::move(listener), .is_adopted = true});
  return start(std::move(one), nullptr);
} catch (...) {
  return failed_future<server>(error::from_current_exception("adopt a listener"));
}

future<channel> server_bootstrap::adopt_connection(descriptor socket) const {
  return serve_one(std::move(socket), nullptr);
}

future<channel> server_bootstrap::adopt_connection(std::unique_ptr<channel_driver> driver) const {
  if (!driver)
    return failed_future<channel>(
        error(std::errc::invalid_argument, "adopt a driver", "the pointer is null"));
  return serve_one({}, std::move(driver));
}

future<channel> server_bootstrap::serve_one(descriptor socket, std::unique_ptr<channel_driver> driver) const
    try {
  check("adopt a connection");
  return detail::connect_on(loop_core::of(working_->next()), {.remote = endpoint(address()),
                                                              .socket = socket_,
                                                              .options = options_,
                                                              .build = build_,
                                                              .driver = std::move(driver),
                                                              .adopted = std::move(socket),
                                                              .role = detail::channel_role::accepted});
} catch (...) {
  return failed_future<channel>(error::from_current_exception("adopt a connection"));
}

future<server> server_bootstrap::start(std::vector<detail::bound_socket> sockets,
                                       std::unique_ptr<channel_driver> driver) const {
  const bool has_one_for_each_loop = listener_.per_loop && sockets.size() == working_->size();
  auto factory = std::make_shared<detail::connection_factory>(detail::connection_factory::recipe{
      .workers = detail::group_core::of(*working_),
      .stays_on_listeners_loop = has_one_for_each_loop,
      .accepts_by_itself = detail::group_core::of(*accepting_)->driven_loop() == nullptr,
      .is_adopted = !driver && sockets.front().is_adopted,
      .bound = driver ? address() : detail::sockets().local_address(sockets.front().socket.get()),
      .options = options_,
      .socket = socket_,
      .build = build_});

  std::vector<detail::planned_channel> plan;
  const auto next_loop = [&]() -> loop_core& {
    return loop_core::of(has_one_for_each_loop ? (*working_)[plan.size()] : accepting_->next());
  };
  if (driver)
    plan.push_back(
        detail::planned_channel::of(next_loop(), std::move(driver), {}, detail::channel_role::listener));
  for (detail::bound_socket& each : sockets) {
    plan.push_back({.loop = detail::counted(next_loop()),
                    .make = [bound = std::move(each)](loop_core& on) mutable -> detail::channel_core& {
                      return detail::listener_channel::make(on, std::move(bound));
                    }});
  }
  // A group closes its own listeners. To wait for it anyway would keep every closed server until it ends.
  std::optional<future<void>> workers_stopping;
  if (plan.front().loop->parent() != working_) workers_stopping = working_->shutting_down();
  const auto build = [first = build_listener_, factory](sluice::pipeline& handlers) {
    if (first) first(handlers);
    handlers.add("acceptor", factory);
  };
  return detail::open_server(std::move(plan), build, std::move(workers_stopping));
}

future<server> server_bootstrap::bind(std::string_view host_and_port) const {
  const result<address> where = address::parse(host_and_port);
  return where ? bind(*where) : detail::failed_bind<server>(*accepting_, where.error());
}

future<server> server_bootstrap::bind(std::string_view host, int port) const {
  const result<address> where = address::parse(host, port);
  return where ? bind(*where) : detail::failed_bind<server>(*accepting_, where.error());
}

}  // namespace sluice
