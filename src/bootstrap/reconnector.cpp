#include <sluice/bootstrap/reconnector.hpp>

#include <mutex>
#include <optional>

#include "bootstrap/backoff.hpp"
#include "loop/run_task.hpp"

namespace sluice {

/// It is connecting, connected or pausing, on one loop, and owns itself until it stops.
class detail::reconnect_core final : public resident, public std::enable_shared_from_this<reconnect_core> {
 public:
  reconnect_core(loop_core& loop, const client_bootstrap& bootstrap, endpoint remote,
                 reconnect_options options)
      : loop_(loop),
        bootstrap_(bootstrap.on(loop)),
        remote_(std::move(remote)),
        options_(std::move(options)),
        pauses_(options_, loop) {}
  virtual ~reconnect_core() = default;

  // For any thread.

  void start() {
    if (!loop_->post([self = shared_from_this()] { self->begin(); })) drain();
  }

  void stop() {
    loop_->post([self = shared_from_this()] {
      self->end(error(errc::closed, self->doing(), "the reconnector was stopped"), {});
      if (self->connection_) self->connection_.close();
    });
  }

  future<void> stopped() const { return stopped_->get_future(); }

  /// The promise of the open connection, or else of the next.
  std::shared_ptr<promise<channel>> current() {
    const std::scoped_lock lock(mutex_);
    const future<channel> known = current_->get_future();
    if (known.is_done() && known.wait() && !known.wait()->is_open()) current_ = shared_promise<channel>();
    return current_;
  }

  /// The loop drains the connection itself, and lets its work finish.
  void drain() override { end(error(errc::stopped, doing()), {}); }
  void evict() override {}

 private:
  template <class T>
  std::shared_ptr<promise<T>> shared_promise() const {
    auto made = std::make_shared<promise<T>>(loop_.get());
    future_access::state_of(*made).can_be_cancelled = false;
    return made;
  }

  std::string doing() const { return "reconnect to " + remote_.to_string(); }

  void begin() {
    self_ = shared_from_this();
    loop_->residents().add(*this, shutdown_stage::draining_clients);
    connect();
  }

  void connect() {
    attempt_ = bootstrap_.connect(remote_);
    waits_ = attempt_->subscribe([this](const result<channel>& outcome) {
      attempt_.reset();
      outcome ? on_connected(*outcome) : on_failed(outcome.error());
    });
  }

  void on_connected(const channel& connection) {
    connection_ = connection;
    waits_ = connection.closed().subscribe([this, since = loop_->now()](const result<void>& outcome) {
      connection_ = {};
      if (loop_->now() - since >= options_.stable_after) {
        failures_ = 0;
        pauses_.reset();
      } else {
        ++failures_;
      }
      retry(outcome ? error(errc::closed, doing(), "the connection has ended") : outcome.error());
    });
    if (connection.is_open()) current()->set_value(connection);
  }

  void on_failed(const error& cause) {
    ++failures_;
    retry(cause);
  }

  void retry(const error& cause) {
    if (loop_->stage() >= shutdown_stage::draining_clients) return drain();
    if (options_.max_failures != 0 && failures_ >= options_.max_failures)
      return end(cause, std::unexpected(cause));
    const duration length = pauses_.next();
    pause_ = loop_->schedule(length, [this] { connect(); });
    if (options_.on_retry) run_task("on_retry", [&] { options_.on_retry(cause, length); });
  }

  /// `refusal` is for those who want a connection.
  void end(const error& refusal, const result<void>& outcome) {
    if (std::exchange(has_ended_, true)) return;
    const auto last = std::move(self_);
    unlink();
    pause_.cancel();
    waits_ = {};
    if (attempt_ && !attempt_->cancel() && attempt_->wait()) connection_ = attempt_->get();

    const auto refused = shared_promise<channel>();
    refused->set_error(refusal);
    std::unique_lock lock(mutex_);
    const auto awaited = std::exchange(current_, refused);
    lock.unlock();
    awaited->set_error(refusal);

    if (!connection_) return (void)stopped_->set_result(outcome);
    connection_.closed().on_complete(
        [stopped = stopped_](const result<void>& /*how*/) { stopped->set_value(); });
  }

  const counted<loop_core> loop_;
  const client_bootstrap bootstrap_;
  const endpoint remote_;
  const reconnect_options options_;
  const std::shared_ptr<promise<void>> stopped_ = shared_promise<void>();

  std::mutex mutex_;
  std::shared_ptr<promise<channel>> current_ = shared_promise<channel>();

  // The loop's own.
  std::shared_ptr<reconnect_core> self_;
  backoff pauses_;
  std::size_t failures_ = 0;
  std::optional<future<channel>> attempt_;
  channel connection_;
  subscription waits_;
  timer pause_;
  bool has_ended_ = false;
};

reconnector::reconnector(const client_bootstrap& bootstrap, std::string_view host_and_port,
                         reconnect_options options) {
  const auto check = [](bool valid, std::string_view rule) {
    if (!valid) throw error(std::errc::invalid_argument, "make a reconnector", rule);
  };
  check(options.first_delay.count() > 0 && options.first_delay <= options.max_delay,
        "first_delay must be positive, and at most max_delay");
  check(options.growth >= 1, "growth must be at least 1");
  check(options.jitter >= 0 && options.jitter <= 1, "jitter must be from 0 to 1");
  const result<endpoint> remote = endpoint::parse(host_and_port);
  if (!remote) throw remote.error();

  const auto core = std::make_shared<detail::reconnect_core>(detail::loop_core::of(bootstrap.loops().next()),
                                                             bootstrap, *remote, std::move(options));
  core->start();
  // The handles have a count of their own, so that the last of them stops it.
  core_ = {core.get(), [core](detail::reconnect_core* /*same*/) { core->stop(); }};
}

future<channel> reconnector::connected() const { return core_->current()->get_future(); }
future<void> reconnector::stopped() const { return core_->stopped(); }

future<void> reconnector::stop() const {
  core_->stop();
  return stopped();
}

}  // namespace sluice
