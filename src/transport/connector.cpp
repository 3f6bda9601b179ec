#include "transport/connector.hpp"

#include <memory>

#include "transport/sockets.hpp"
#include "transport/tcp_channel.hpp"

namespace sluice::detail {
namespace {

/// One attempt. Whatever completes its future ends it: the connection, the timeout, a shutdown or a cancel.
class connector final : public resident {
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
    self->outcome().on_complete([self](const result<channel>& /*outcome*/) { self->stop(); });
    self->fail_on_exception([&] { self->begin(); });
  }

  void drain() override { fail(errc::stopped); }
  void evict() override {}

 private:
  template <class Step>
  void fail_on_exception(Step step) {
    try {
      if (!done_.is_done()) step();
    } catch (...) {
      done_.set_error(error::from_current_exception("connect " + request_.remote.to_string()));
    }
  }

  void begin() {
    if (loop_.io() == nullptr) {
      throw error(std::errc::not_supported, "connect on " + loop_.name(),
                  "it does no I/O; use ctx.channel().loop()");
    }
    check(request_.options);
    timeout_ = loop_.schedule(request_.timeout, [this] { fail(std::make_error_code(std::errc::timed_out)); });
    socket_ = start_connect(request_.remote, request_.local, request_.socket);
    watch_ = loop_.watch(socket_.get(), {.writable = true}, [this](readiness /*ready*/) {
      watch_.cancel();
      fail_on_exception([this] { finish(); });
    });
  }

  void finish() {
    finish_connect(socket_.get(), request_.remote);
    auto settings = channel_settings::make(request_.options, sockets().local_address(socket_.get()));
    tcp_channel& core = tcp_channel::make(loop_, std::move(settings), channel_role::client,
                                          std::move(socket_), request_.remote);
    const channel connected(core);
    if (const result<void> opened = core.open(request_.build); !opened) throw opened.error();
    if (!done_.set_value(connected)) connected.abort();
  }

  void fail(std::error_code code) { done_.set_error(error(code, "connect " + request_.remote.to_string())); }

  void stop() {
    timeout_.cancel();
    watch_.cancel();
    socket_ = {};
    unlink();
  }

  loop_core& loop_;
  connect_request request_;
  promise<channel> done_;
  descriptor socket_;
  descriptor_watch watch_;
  timer timeout_;
};

}  // namespace

future<channel> connect_on(loop_core& loop, connect_request request) {
  const auto attempt = std::make_shared<connector>(loop, std::move(request));
  if (!loop.post([attempt] { connector::start(attempt); })) attempt->drain();
  return attempt->outcome();
}

}  // namespace sluice::detail
