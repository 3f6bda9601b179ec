// Streams and acceptors on epoll.

#include <sys/socket.h>

#include <algorithm>

#include "loop/epoll/epoll_poller.hpp"

namespace sluice::detail {
namespace {

constexpr auto try_again = std::errc::resource_unavailable_try_again;

/// What both kinds share: a closed socket lives until its next revisit, because events that were fetched
/// before the close may still point to it.
template <class Interface>
class epoll_socket : public epoll_target, public Interface {
 public:
  using owner_type = typename Interface::events;

  epoll_socket(epoll_poller& poller, descriptor socket, owner_type& owner) noexcept
      : epoll_target(poller), Interface(std::move(socket), owner) {}
  virtual ~epoll_socket() = default;

  system_result<int> register_for(std::uint32_t events) {
    return poller().set().add(this->number(), events, key());
  }

  void close() final {
    // Closing alone would leave the registration if a forked child still had the descriptor.
    poller().set().remove(this->number());
    this->close_descriptor();
    ask_for_revisit();
  }

  void on_ready(std::uint32_t events) final {
    if (events == 0) awaits_revisit_ = false;
    if (!is_closed()) return serve(events);
    if (events != 0) return;
    owner_type& told = this->owner();
    delete this;
    told.on_closed();
  }

 protected:
  virtual void serve(std::uint32_t events) = 0;

  bool is_closed() const noexcept { return this->number() < 0; }
  bool awaits_revisit() const noexcept { return awaits_revisit_; }

  system_result<int> listen_for(std::uint32_t events) {
    return poller().set().change(this->number(), events, key());
  }

  void ask_for_revisit() {
    if (!std::exchange(awaits_revisit_, true)) poller().revisit(*this);
  }

 private:
  epoll_data_t key() noexcept { return {.ptr = static_cast<epoll_target*>(this)}; }

  bool awaits_revisit_ = false;
};

/// Edge-triggered, so that pausing and resuming cost no system call.
class epoll_stream final : public epoll_socket<stream> {
 public:
  static constexpr std::uint32_t initial_events = EPOLLIN | EPOLLRDHUP | EPOLLPRI | EPOLLET;

  using epoll_socket::epoll_socket;

  void set_receiving(bool on) override {
    receiving_ = on;
    if (receiving_ && readable_) ask_for_revisit();
  }

  std::optional<system_result<std::size_t>> send(const chain& data) override {
    const auto sent = poller().direct().send(number(), data);
    if (!sent || *sent != 0) return sent;
    if (const auto asked = await_room(); !asked) return std::unexpected(asked.error());
    return sent;
  }

  system_result<void> await_room() override {
    awaits_room_ = true;
    // Most connections never fill their socket, and are spared the event that says that it is empty.
    if (std::exchange(watches_output_, true)) return {};
    if (const auto changed = listen_for(initial_events | EPOLLOUT); !changed)
      return std::unexpected(changed.error());
    return {};
  }

  void set_announcing(bool on) override { announces_ = on; }
  bool short_reads_may_leave_more() const noexcept override { return short_reads_may_leave_more_; }

 private:
  void serve(std::uint32_t events) override {
    constexpr std::uint32_t broken = EPOLLERR | EPOLLHUP;
    if ((events & (EPOLLRDHUP | EPOLLPRI | broken)) != 0) short_reads_may_leave_more_ = true;
    if ((events & (EPOLLIN | EPOLLRDHUP | broken)) != 0) readable_ = !input_ended_;
    // Only TCP keeps quiet about room that nobody waits for. Other sockets tell of every message that leaves.
    if (events == EPOLLOUT && !awaits_room_) watches_output_ = !listen_for(initial_events);
    if ((events & (EPOLLOUT | broken)) != 0 && std::exchange(awaits_room_, false)) owner().on_writable();
    if (receiving_ && readable_ && !awaits_revisit()) receive();
  }

  void receive() {
    if (announces_) [[unlikely]] {
      readable_ = owner().on_readable();
      return receiving_ && readable_ ? ask_for_revisit() : void();
    }
    direct_io& direct = poller().direct();
    const std::size_t most = direct.next_read_size();
    auto data = direct.receive(number());
    if (!data && data.error() == try_again) {
      readable_ = false;
    } else if (!data || data->empty()) {
      readable_ = false;
      input_ended_ = true;
      owner().on_input_end(data ? system_result<void>() : std::unexpected(data.error()));
    } else {
      readable_ = data->size() == most || short_reads_may_leave_more_;
      if (data->size() < bulk_size && !was_bulk_) direct.note_small_message();
      was_bulk_ = data->size() >= bulk_size;
      owner().on_received(std::move(*data));
      if (receiving_ && readable_) ask_for_revisit();
    }
  }

  bool receiving_ : 1 = false;
  bool readable_ : 1 = false;
  bool input_ended_ : 1 = false;
  bool announces_ : 1 = false;
  bool was_bulk_ : 1 = false;  ///< Then a small read is likely to be the end of a large message.

  /// A short read empties a socket, unless it stopped at the end of the stream or at urgent data.
  bool short_reads_may_leave_more_ : 1 = false;

  bool awaits_room_ = false;
  bool watches_output_ = false;
};

/// Level-triggered. An `accept` that finds nothing costs almost as much as one that succeeds, so this takes
/// about as many as were waiting the last time, and leaves it to the next event to say whether there are
/// more.
class epoll_acceptor final : public epoll_socket<acceptor> {
 public:
  static constexpr std::uint32_t initial_events = 0;

  using epoll_socket::epoll_socket;

  void set_receiving(bool on) override {
    if (std::exchange(accepting_, on) != on && !is_closed())
      (void)listen_for(on ? std::uint32_t{EPOLLIN} : 0);
  }

 private:
  void serve(std::uint32_t /*events*/) override {
    constexpr unsigned largest_batch = 64;
    constexpr unsigned full_batches_before_doubling = 4;
    for (unsigned accepted = 0; accepted < batch_; ++accepted) {
      if (!accepting_ || is_closed()) return;
      const auto connection = system_call(accept4, number(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
      if (!connection && connection.error() == try_again) {
        batch_ = std::max(accepted, 1U);
        full_batches_ = 0;
        return;
      }
      owner().on_accepted(connection ? system_result<descriptor>(*connection)
                                     : std::unexpected(connection.error()));
    }
    if (++full_batches_ >= full_batches_before_doubling) batch_ = std::min(2 * batch_, largest_batch);
  }

  bool accepting_ = false;
  unsigned batch_ = 1;
  unsigned full_batches_ = 0;
};

template <class Socket>
system_result<Socket*> open(epoll_poller& poller, descriptor socket, typename Socket::owner_type& owner) {
  auto opened = std::make_unique<Socket>(poller, std::move(socket), owner);
  if (const auto added = opened->register_for(Socket::initial_events); !added) {
    return std::unexpected(added.error());
  }
  return opened.release();
}

}  // namespace

system_result<stream*> epoll_poller::open_stream(descriptor socket, stream::events& owner) {
  return open<epoll_stream>(*this, std::move(socket), owner);
}

system_result<acceptor*> epoll_poller::open_acceptor(descriptor socket, acceptor::events& owner) {
  return open<epoll_acceptor>(*this, std::move(socket), owner);
}

}  // namespace sluice::detail
