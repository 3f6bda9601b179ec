#include "transport/connect/connector.hpp"

#include <memory>
#include <optional>

#include "channel/driven_channel.hpp"
#include "transport/connect/address_race.hpp"
#include "transport/in_process/in_process.hpp"
#include "transport/names/host_name.hpp"
#include "transport/sockets/connection.hpp"

namespace sluice::detail {
namespace {

/// One connect. Whatever completes its future ends it: the connection, the timeout, a shutdown or a cancel.
class connector final : public resident, public connect_attempt::listener {
 public:
  connector(loop_core& loop, connect_request request)
      : loop_(loop), request_(std::move(request)), done_(&loop) {
    done_.mark_as_operation();
    future_access::state_of(done_).undo = [](const result<channel>& outcome) {
      if (outcome) outcome->abort();
    };
  }
  virtual ~connector() = default;

  future<channel> outcome() const { return done_.get_future(); }

  static void start(const std::shared_ptr<connector>& self) {
    self->loop_.residents().add(*self, shutdown_stage::draining_clients);
    // The listener is the owner, and runs on this loop.
    future_access::state_of(self->done_).listen(&self->loop_, [self] { self->stop(); });
    self->fail_on_exception([&] { self->begin(); });
  }

  void drain() override { fail(errc::stopped); }
  void evict() override {}

  void on_connected(connect_attempt& attempt) override {
    fail_on_exception([&] { open(attempt.make_channel()); });
  }
  void on_failed(const connect_attempt* /*attempt*/, const error& cause) override {
    if (!in_handshake_) fail(cause);
  }

 private:
  template <class Step>
  void fail_on_exception(Step step) {
    try {
      if (!done_.is_done() && !in_handshake_) step();
    } catch (...) {
      fail(error::from_current_exception("connect " + request_.remote.to_string()));
    }
  }

  void begin() {
    if (loop_.io() == nullptr) {
      throw error(std::errc::not_supported, "connect on " + loop_.name(),
                  "it does no I/O; use ctx.channel().loop()");
    }
    check(request_.options);
    timeout_ = loop_.schedule(request_.timeout, [this] { time_out(); });
    if (request_.remote.literal().kind() == address::family::in_process)
      request_.driver = connect_in_process(request_.remote.literal());
    if (request_.driver)
      return open(driven_channel::make(loop_, request_.options, request_.role, std::move(request_.driver)));
    if (request_.adopted)
      return open(adopt_connection(loop_, request_.options, request_.role, std::move(*request_.adopted),
                                   request_.socket));
    if (request_.remote.has_name()) {
      race_ = std::make_unique<address_race>(loop_, request_, *this);
    } else {
      only_attempt_.emplace(loop_, request_.remote.literal(), request_, *this);
    }
  }

  void open(channel_core& core) {
    const channel connected(core);
    if (const endpoint& remote = request_.remote; remote.has_name()) {
      connected.set(remote_name, std::string(without_final_dot(remote.name())));
    }
    if (const result<void> opened = core.open(request_.build); !opened) throw opened.error();
    if (!core.has_handshake()) return succeed(connected);
    in_handshake_ = connected;
    // The attempt that has called is still in use.
    attempts_end_ = loop_.schedule(duration(), [this] { end_attempts(); });
    handshake_ = core.handshakes_future().subscribe([this](const result<void>& how) {
      how ? succeed(std::exchange(in_handshake_, {})) : (void)done_.set_error(how.error());
    });
  }

  void succeed(const channel& connected) {
    if (!done_.set_value(connected)) connected.abort();
  }

  void time_out() {
    if (race_ && !in_handshake_) return fail(race_->timeout_error());
    fail(std::make_error_code(std::errc::timed_out));
  }

  void fail(std::error_code code) { fail(error(code, "connect " + request_.remote.to_string())); }

  /// A proxy that is down must not be taken for a destination that is.
  void fail(const error& cause) {
    if (!request_.behind_proxy || cause.exception()) return (void)done_.set_error(cause);
    done_.set_error(error(cause.code(), "reach " + request_.behind_proxy->to_string() + " through a proxy",
                          cause.message()));
  }

  void end_attempts() {
    only_attempt_.reset();
    race_.reset();
  }

  void stop() {
    timeout_.cancel();
    attempts_end_.cancel();
    handshake_ = {};
    if (in_handshake_) in_handshake_.abort();
    end_attempts();
    unlink();
  }

  loop_core& loop_;
  connect_request request_;
  promise<channel> done_;
  std::optional<connect_attempt> only_attempt_;
  std::unique_ptr<address_race> race_;
  timer timeout_;
  timer attempts_end_;
  channel in_handshake_;
  subscription handshake_;
};

}  // namespace

result<void> check_has_host(const endpoint& remote) {
  if (remote.literal() != address::any(remote.port())) return {};
  const std::string port = std::to_string(remote.port());
  return std::unexpected(
      error(std::errc::invalid_argument, "connect to port " + port, "name a host, as in 127.0.0.1:" + port));
}

future<channel> connect_on(loop_core& loop, connect_request request) {
  const auto attempt = std::make_shared<connector>(loop, std::move(request));
  if (!loop.post([attempt] { connector::start(attempt); })) attempt->drain();
  return attempt->outcome();
}

}  // namespace sluice::detail
