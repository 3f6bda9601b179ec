// Streams and acceptors on the simulated poller.

#include <sluice/base/require.hpp>

#include "testing/simulator/simulated_poller.hpp"

namespace sluice::detail {
namespace {

/// What both kinds share. It owns itself until it has reported its close.
template <class Interface>
class simulated_polled : public simulated_target, public Interface {
 public:
  using owner_type = typename Interface::events;

  simulated_polled(simulated_poller& poller, descriptor socket, owner_type& owner) noexcept
      : simulated_target(poller),
        Interface(std::move(socket), owner),
        socket_(&network().at(this->number())) {}

  void start() {
    self_ = shared_from_this();
    socket_->on_change() = [this] { mark(); };
  }

  void set_receiving(bool on) final {
    if (std::exchange(receiving_, on) && !on && completes_later())
      late_inputs_ = network().roll().between(0, 2);
    mark();
  }

  void close() final {
    require(!std::exchange(closing_, true), "a polled socket was closed twice");
    if (!completes_later()) this->close_descriptor();
    mark();
  }

 protected:
  virtual void take_input() = 0;
  virtual bool has_output_news() const noexcept { return false; }
  virtual bool has_failed_send() const noexcept { return false; }
  virtual void report_output() {}

  bool completes_later() const noexcept { return poller().kind() == poller_kind::io_uring; }
  simulated_socket& socket() const noexcept { return *socket_; }
  void end_input() noexcept { input_ended_ = true; }

  /// Has `request` done at the next wait. A close waits for it.
  void submit(task_function request) {
    has_request_ = true;
    poller().submit([this, request = std::move(request)]() mutable {
      request();
      has_request_ = false;
      mark();
    });
  }

 private:
  bool has_input() const noexcept {
    return !closing_ && !input_ended_ && (receiving_ || late_inputs_ != 0) && socket_->is_readable();
  }

  bool is_ready() const noexcept final {
    return closing_ ? self_ != nullptr && !has_request_ : has_input() || has_output_news();
  }

  void serve() final {
    if (closing_) {
      this->close_descriptor();
      self_.reset();
      return this->owner().on_closed();
    }
    // A send that failed has taken the socket's error, and its completion is ahead of any later read's.
    const bool output_is_first = network().roll().chance(0.5) || has_failed_send();
    if (output_is_first && has_output_news()) report_output();
    for (bool goes_on = true; goes_on && has_input();
         goes_on = completes_later() && network().roll().chance(0.5)) {
      if (!receiving_) --late_inputs_;
      take_input();
    }
    if (!output_is_first && !closing_ && has_output_news()) report_output();
  }

  simulated_socket* socket_;
  std::shared_ptr<simulated_target> self_;
  std::uint64_t late_inputs_ = 0;
  bool receiving_ = false;
  bool input_ended_ = false;
  bool has_request_ = false;
  bool closing_ = false;
};

class simulated_stream final : public simulated_polled<stream> {
 public:
  using simulated_polled::simulated_polled;

  std::optional<system_result<std::size_t>> send(const chain& data) override {
    constexpr std::size_t most_parts = 64;
    parts_.clear();
    for (std::size_t i = 0; i < std::min(data.part_count(), most_parts); ++i)
      parts_.push_back(data.part(i).view());
    if (!completes_later()) return send_parts();
    submit([this] { outcome_ = send_parts(); });
    return std::nullopt;
  }

  system_result<void> await_room() override {
    awaits_room_ = true;
    mark();
    return {};
  }

  void set_announcing(bool /*on*/) override {}  // There are no pipes to splice into, so it reads on.

 private:
  system_result<std::size_t> send_parts() {
    const system_result<std::size_t> sent = socket().connection->send(parts_);
    awaits_room_ = sent == 0U;
    return sent;
  }

  void take_input() override {
    system_result<bytes> data = poller().receive(*socket().connection);
    if (data && !data->empty()) return owner().on_received(std::move(*data));
    end_input();
    owner().on_input_end(data ? system_result<void>() : std::unexpected(data.error()));
  }

  bool has_output_news() const noexcept override {
    return outcome_ || (awaits_room_ && socket().is_writable());
  }

  bool has_failed_send() const noexcept override { return outcome_ && !*outcome_; }

  void report_output() override {
    if (const auto sent = std::exchange(outcome_, std::nullopt)) return owner().on_sent(*sent);
    awaits_room_ = false;
    owner().on_writable();
  }

  std::vector<std::string_view> parts_;  // Only views, so that bytes which move too early show.
  std::optional<system_result<std::size_t>> outcome_;
  bool awaits_room_ = false;
};

class simulated_acceptor final : public simulated_polled<acceptor> {
 public:
  using simulated_polled::simulated_polled;

 private:
  void take_input() override { owner().on_accepted(network().accept(number())); }
};

template <class Socket>
Socket* open(simulated_poller& poller, descriptor socket, typename Socket::owner_type& owner) {
  const auto opened = std::make_shared<Socket>(poller, std::move(socket), owner);
  opened->start();
  return opened.get();
}

}  // namespace

system_result<stream*> simulated_poller::open_stream(descriptor socket, stream::events& owner) {
  return open<simulated_stream>(*this, std::move(socket), owner);
}

system_result<acceptor*> simulated_poller::open_acceptor(descriptor socket, acceptor::events& owner) {
  return open<simulated_acceptor>(*this, std::move(socket), owner);
}

}  // namespace sluice::detail
