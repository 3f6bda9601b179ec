#include <sluice/bootstrap/server_bootstrap.hpp>

#include <algorithm>
#include <atomic>
#include <memory>
#include <optional>

#include "bootstrap/connection_factory.hpp"
#include "channel/driven_channel.hpp"
#include "transport/in_process.hpp"
#include "transport/listener_channel.hpp"
#include "transport/sockets.hpp"

namespace sluice {
namespace {

using detail::loop_core;

/// A bind under way. It visits each listener's loop in turn, so it is never on two at once.
struct binding {
  static void open_next(const std::shared_ptr<binding>& self) {
    if (self->opened.size() == self->loops.size()) return self->finish();
    const auto step = [self] {
      try {
        self->open_one();
      } catch (...) {
        return self->fail(error::from_current_exception("bind"));
      }
      open_next(self);
    };
    if (!self->loops[self->opened.size()]->post(step)) self->fail(error(errc::stopped, "bind"));
  }

  detail::channel_core& make_next(loop_core& loop) {
    if (driver)
      return detail::driven_channel::make(loop, {}, detail::channel_role::listener, std::move(driver));
    return detail::listener_channel::make(loop, std::move(sockets[opened.size()]));
  }

  void open_one() {
    detail::channel_core& listener = make_next(*loop_core::running());
    opened.emplace_back(listener);
    const result<void> built = listener.open([&](pipeline& handlers) {
      if (build) build(handlers);
      handlers.add("acceptor", factory);
    });
    if (!built) throw built.error();
  }

  void finish() {
    const server running(opened);
    // The accepting group may go on, but has nowhere to send connections.
    if (workers_stopping) {
      subscription stops =
          workers_stopping->subscribe([running](const result<void>& /*begun*/) { (void)running.close(); });
      opened.front().closed().on_complete([stops = std::move(stops)](const result<void>& /*outcome*/) {});
    }
    if (!done.set_value(running)) (void)running.close();
  }

  /// Reports only when the port is free, so that the caller can try again at once.
  void fail(const error& failure) {
    sockets.clear();
    driver.reset();
    if (opened.empty()) return (void)done.set_error(failure);
    const auto pending = std::make_shared<promise<server>>(std::move(done));
    server(opened).close().on_complete(
        [pending, failure](const result<void>& /*closed*/) { pending->set_error(failure); });
  }

  std::vector<detail::counted<loop_core>> loops;
  std::vector<descriptor> sockets;
  std::unique_ptr<channel_driver> driver;  // In place of the sockets.
  pipeline_builder build;
  std::shared_ptr<detail::connection_factory> factory;
  std::optional<future<void>> workers_stopping;
  promise<server> done;
  std::vector<channel> opened = {};
};

}  // namespace

future<void> server::close() const {
  struct progress {
    std::atomic<std::size_t> left;
    promise<void> done;
  };
  const auto shared =
      std::make_shared<progress>(listeners_.size(), promise<void>(&listeners_.front().loop()));
  for (const channel& listener : listeners_) {
    listener.close();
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
  const std::size_t count = listener_.listener_per_loop ? working_->size() : 1;
  return start(detail::open_listeners(where, count, listener_, socket_), nullptr);
} catch (...) {
  return failed_future<server>(error::from_current_exception("bind"));
}

future<server> server_bootstrap::adopt(std::unique_ptr<channel_driver> listener) const try {
  check("adopt a listener");
  if (!listener) throw error(std::errc::invalid_argument, "adopt a listener", "the pointer is null");
  return start({}, std::move(listener));
} catch (...) {
  return failed_future<server>(error::from_current_exception("adopt a listener"));
}

future<server> server_bootstrap::start(std::vector<descriptor> sockets,
                                       std::unique_ptr<channel_driver> driver) const {
  const bool has_one_for_each_loop = listener_.listener_per_loop && sockets.size() == working_->size();
  std::vector<detail::counted<loop_core>> loops;
  if (has_one_for_each_loop) {
    for (event_loop& loop : *working_) loops.emplace_back(loop_core::of(loop));
  } else {
    loops.emplace_back(loop_core::of(accepting_->next()));
  }
  auto factory = std::make_shared<detail::connection_factory>(detail::connection_factory::recipe{
      .workers = detail::group_core::of(*working_),
      .stays_on_listeners_loop = has_one_for_each_loop,
      .bound = driver ? address() : detail::sockets().local_address(sockets.front().get()),
      .options = options_,
      .raw_options = socket_.raw,
      .build = build_});
  // The caller's loop, if it is one of these, must not wait for the future.
  const auto callers = std::ranges::find_if(loops, [](const auto& loop) { return loop->is_current(); });
  executor* const home = (callers != loops.end() ? *callers : loops.front()).get();
  // A group closes its own listeners. To wait for it anyway would keep every closed server until it ends.
  std::optional<future<void>> workers_stopping;
  if (loops.front()->parent() != working_) workers_stopping = working_->shutting_down();
  const auto under_way =
      std::make_shared<binding>(std::move(loops), std::move(sockets), std::move(driver), build_listener_,
                                std::move(factory), std::move(workers_stopping), promise<server>(home));
  future<server> outcome = under_way->done.get_future();
  binding::open_next(under_way);
  return outcome;
}

future<server> server_bootstrap::bind(std::string_view host_and_port) const {
  const result<address> where = address::parse(host_and_port);
  return where ? bind(*where) : failed_future<server>(where.error());
}

future<server> server_bootstrap::bind(std::string_view host, int port) const {
  const result<address> where = address::parse(host, port);
  return where ? bind(*where) : failed_future<server>(where.error());
}

}  // namespace sluice
