// Streams and acceptors on io_uring.

#include <poll.h>
#include <sys/socket.h>

#include "loop/uring/uring_poller.hpp"

namespace sluice::detail {
namespace {

std::unexpected<std::errc> failure_of(int result) { return std::unexpected(static_cast<std::errc>(-result)); }

/// What both kinds share: one multishot request for input, and a close that waits until the kernel has
/// answered every request, since they point here and name the descriptor.
template <class Interface>
class uring_socket : public uring_target, public Interface {
 public:
  using owner_type = typename Interface::events;

  uring_socket(uring_poller& poller, descriptor socket, owner_type& owner) noexcept
      : uring_target(poller), Interface(std::move(socket), owner) {}
  virtual ~uring_socket() = default;

  /// A stop takes effect only if input comes during it, so a pause that ends within the turn costs nothing.
  void set_receiving(bool on) override {
    receiving_ = on;
    ask_for_revisit_if_due();
  }

  void close() override {
    closing_ = true;
    cancel_input();
    ask_for_revisit_if_due();
  }

  void on_completion(uring_operation operation, int result, unsigned flags) final {
    if (operation != uring_operation::input) {
      if ((flags & IORING_CQE_F_MORE) == 0) --output_requests_;
      if (!closing_) on_output(operation, result, flags);
    } else {
      if ((flags & IORING_CQE_F_MORE) == 0) input_armed_ = input_cancelled_ = false;
      if (!receiving_) cancel_input();
      on_input(result, flags);
    }
    ask_for_revisit_if_due();
  }

  void on_revisit() final {
    awaits_revisit_ = false;
    if (needs_input_request()) {
      input_armed_ = true;
      poller().request(this, uring_operation::input, [this](io_uring_sqe* entry) { prepare_input(entry); });
    } else if (is_finished()) {
      owner_type& told = this->owner();
      delete this;
      told.on_closed();
    }
  }

 protected:
  virtual void prepare_input(io_uring_sqe* entry) = 0;
  virtual void on_input(int result, unsigned flags) = 0;
  virtual void on_output(uring_operation /*operation*/, int /*result*/, unsigned /*flags*/) {}

  bool is_receiving() const noexcept { return receiving_; }
  bool is_closing() const noexcept { return closing_; }
  void end_input() noexcept { input_ended_ = true; }

  void cancel_input() {
    if (!input_armed_ || input_cancelled_) return;
    input_cancelled_ = true;
    poller().cancel(this, uring_operation::input);
  }

  template <class Prepare>
  void request_output(uring_operation operation, Prepare prepare) {
    ++output_requests_;
    poller().request(this, operation, prepare);
  }

 private:
  bool needs_input_request() const noexcept {
    return receiving_ && !input_armed_ && !input_ended_ && !closing_;
  }
  bool is_finished() const noexcept { return closing_ && !input_armed_ && output_requests_ == 0; }

  void ask_for_revisit_if_due() {
    if (awaits_revisit_ || !(needs_input_request() || is_finished())) return;
    awaits_revisit_ = true;
    poller().revisit(*this);
  }

  std::uint8_t output_requests_ = 0;
  bool receiving_ : 1 = false;
  bool input_armed_ : 1 = false;
  bool input_cancelled_ : 1 = false;
  bool input_ended_ : 1 = false;
  bool awaits_revisit_ : 1 = false;
  bool closing_ : 1 = false;
};

/// Small messages go through the ring, which spares them system calls. Bulk is read and sent directly: a
/// multishot receive would empty a socket of megabytes while the other streams wait, and what passes through
/// the ring has left the cache before it is sent.
class uring_stream final : public uring_socket<stream> {
 public:
  using uring_socket::uring_socket;

  /// A send never waits in the kernel, so the owner has its queue back by the next turn, however full the
  /// socket is.
  std::optional<system_result<std::size_t>> send(const chain& data) override {
    if (data.size() >= bulk_size) return note_outcome(poller().direct().send(number(), data));
    has_send_in_ring_ = true;
    request_output(uring_operation::send, [&](io_uring_sqe* entry) {
      if (const bytes* whole = data.if_contiguous()) {
        io_uring_prep_send(entry, number(), whole->data(), whole->size(), send_flags);
      } else {
        io_uring_prep_sendmsg(entry, number(), poller().send_scratch().describe(data), send_flags);
      }
    });
    return std::nullopt;
  }

  system_result<void> await_room() override {
    awaits_room_ = true;
    // A multishot poll reports edges. A single one would return at once, again and again, after the peer's
    // FIN, because io_uring adds POLLRDHUP to every mask.
    if (polls_for_room_) return {};
    polls_for_room_ = true;
    request_output(uring_operation::await_room,
                   [&](io_uring_sqe* entry) { io_uring_prep_poll_multishot(entry, number(), POLLOUT); });
    return {};
  }

  void set_announcing(bool on) override {
    announces_ = on;
    if (on && !polls_for_input_) cancel_input();
  }

  void close() override {
    if (polls_for_room_) poller().cancel(this, uring_operation::await_room);
    uring_socket::close();
  }

 private:
  void prepare_input(io_uring_sqe* entry) override {
    polls_for_input_ = announces_ || direct_reads_left_ != 0;
    if (polls_for_input_) return io_uring_prep_poll_add(entry, number(), POLLIN);
    io_uring_prep_recv_multishot(entry, number(), nullptr, 0, 0);
    entry->flags |= IOSQE_BUFFER_SELECT;
    entry->buf_group = uring_buffers::group;
  }

  void on_input(int result, unsigned flags) override {
    if ((flags & IORING_CQE_F_BUFFER) != 0) {
      const auto id = static_cast<std::uint16_t>(flags >> IORING_CQE_BUFFER_SHIFT);
      if (result > 0 && !is_closing()) deliver(poller().buffers().take(id, static_cast<std::size_t>(result)));
      poller().buffers().give_back(id);
    }
    if (result == -ENOBUFS) poller().note_empty_ring();
    if (is_closing() || result == -ECANCELED || result == -EINTR) return;
    if (result == -ENOBUFS || (polls_for_input_ && result >= 0)) return on_readable();
    if (result <= 0) report_end(result == 0 ? system_result<void>() : failure_of(result));
  }

  void on_readable() {
    if (!is_receiving()) return;
    if (announces_) return (void)owner().on_readable();
    system_result<bytes> data = poller().direct().receive(number());
    if (!data && data.error() == std::errc::resource_unavailable_try_again) {
      direct_reads_left_ = 0;
    } else if (!data) {
      report_end(std::unexpected(data.error()));
    } else if (!data->empty()) {
      deliver(std::move(*data));
    } else if (has_send_in_ring_) {
      // That send may have taken the socket's error, and then a reset looks like a FIN.
      end_input();
      end_follows_send_ = true;
    } else {
      report_end({});
    }
  }

  void deliver(bytes data) {
    const bool may_be_behind =
        !is_receiving() || data.size() >= std::min(bulk_size, poller().buffers().buffer_size());
    if (may_be_behind) {
      direct_reads_left_ = 3;  // Changing the way costs a turn, so one small read does not end this one.
      cancel_input();
    } else if (direct_reads_left_ != 0) {
      --direct_reads_left_;
    } else {
      poller().direct().note_small_message();
    }
    owner().on_received(std::move(data));
  }

  void report_end(system_result<void> how) {
    end_input();
    owner().on_input_end(how);
  }

  void on_output(uring_operation operation, int result, unsigned flags) override {
    if (operation == uring_operation::await_room) {
      polls_for_room_ = (flags & IORING_CQE_F_MORE) != 0;
      if (std::exchange(awaits_room_, false)) return owner().on_writable();
      // Only TCP keeps quiet about room that nobody waits for. Other sockets tell of every message that
      // leaves.
      if (polls_for_room_ && announces_) poller().cancel(this, uring_operation::await_room);
      return;
    }
    has_send_in_ring_ = false;
    owner().on_sent(
        note_outcome(as_bytes_sent(result >= 0 ? system_result<ssize_t>(result) : failure_of(result))));
    if (!end_follows_send_ || is_closing()) return;
    end_follows_send_ = false;
    report_end({});
  }

  system_result<std::size_t> note_outcome(system_result<std::size_t> sent) {
    awaits_room_ = false;
    if (sent == 0U) (void)await_room();
    return sent;
  }

  bool awaits_room_ = false;
  bool polls_for_room_ : 1 = false;
  bool announces_ : 1 = false;
  bool polls_for_input_ : 1 = false;
  bool has_send_in_ring_ : 1 = false;
  bool end_follows_send_ : 1 = false;
  std::uint8_t direct_reads_left_ : 2 = 0;
};

class uring_acceptor final : public uring_socket<acceptor> {
 public:
  using uring_socket::uring_socket;

  void set_receiving(bool on) override {
    if (!on) cancel_input();  // At once, so that connections wait in the backlog and cost no descriptor.
    uring_socket::set_receiving(on);
  }

 private:
  void prepare_input(io_uring_sqe* entry) override {
    io_uring_prep_multishot_accept(entry, number(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
  }

  /// Also during a close, since these connections have left the backlog.
  void on_input(int result, unsigned flags) override {
    if (result != -ECANCELED)
      owner().on_accepted(result >= 0 ? system_result<descriptor>(result) : failure_of(result));
    if (is_closing() && (flags & IORING_CQE_F_MORE) == 0) accept_the_rest();
  }

  /// A connection wakes only one of the rings that share a listener. If that was this one, just before the
  /// cancel, the others would leave it in the backlog until the next comes.
  void accept_the_rest() {
    constexpr unsigned most_at_the_end = 4096;
    for (unsigned accepted = 0; accepted < most_at_the_end && is_receiving(); ++accepted) {
      const auto connection = system_call(accept4, number(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
      if (!connection && connection.error() != std::errc::connection_aborted) return;
      if (connection) owner().on_accepted(descriptor(*connection));
    }
  }
};

}  // namespace

system_result<stream*> uring_poller::open_stream(descriptor socket, stream::events& owner) {
  return new uring_stream(*this, std::move(socket), owner);
}

system_result<acceptor*> uring_poller::open_acceptor(descriptor socket, acceptor::events& owner) {
  return new uring_acceptor(*this, std::move(socket), owner);
}

}  // namespace sluice::detail
