// A unix datagram socket. Its datagrams can have megabytes, so it asks for the size of each before it reads.

#include <algorithm>

#include "base/socket_calls.hpp"
#include "loop/loop_core.hpp"
#include "transport/datagram/datagram_driver.hpp"
#include "transport/unix/unix_calls.hpp"

namespace sluice::detail {
namespace {

class unix_datagram_driver final : public datagram_driver {
 public:
  unix_datagram_driver(bound_socket bound, const address& local, const address& remote, address dialled,
                       unsigned max_descriptors)
      : datagram_driver(std::move(bound.socket), local, remote),
        file_(std::move(bound.file)),
        dialled_(std::move(dialled)),
        max_descriptors_(max_descriptors) {}

  void send_messages(outgoing_messages waiting) override {
    for (unsigned i = 0; i < most_in_batch && waiting.at(0) != nullptr; ++i) {
      const result<bool> sent = send_one(outgoing_datagram::of(*waiting.at(0)));
      if (sent && !*sent) return try_later();
      next_pause_ = shortest_pause;
      sent ? waiting.pop() : waiting.drop(sent.error());
    }
  }

  void close(bool with_reset) noexcept override {
    retry_.cancel();
    file_ = {};
    datagram_driver::close(with_reset);
  }

 private:
  static constexpr unsigned most_in_batch = 32;
  static constexpr auto try_again = std::errc::resource_unavailable_try_again;
  static constexpr duration shortest_pause = std::chrono::milliseconds(1);
  static constexpr duration longest_pause = std::chrono::milliseconds(50);

  /// The kernel tells of room only when three quarters of the buffer are free. That is never, if one of many
  /// peers leaves a quarter unread.
  void try_later() {
    await_room();
    if (is_connected() || retry_.is_pending() || !loop_core::of(link().loop()).takes_work()) return;
    retry_ = link().loop().schedule(next_pause_, [link = link()] { link.resume_sending(); });
    next_pause_ = std::min<duration>(2 * next_pause_, longest_pause);
  }

  /// False if it must wait for room.
  result<bool> send_one(const outgoing_datagram& next) {
    if (const std::optional<error> objection = objection_to(next)) return std::unexpected(*objection);
    if (const auto few = check_descriptors_to_send(next.descriptors.size()); !few)
      return std::unexpected(few.error());
    iovec part{.iov_base = const_cast<char*>(next.data.data()), .iov_len = next.data.size()};
    kernel_address peer(*next.peer);
    msghdr header{};
    header.msg_iov = &part;
    header.msg_iovlen = 1;
    if (!is_connected()) {
      const std::string flaw =
          next.peer->name().empty() ? "the peer's socket has no name" : detail::objection_to(*next.peer);
      if (!flaw.empty()) return std::unexpected(send_error(next, std::errc::invalid_argument, flaw));
      header.msg_name = peer.get();
      header.msg_namelen = peer.size;
    }
    // Only a socket that was full before the send can have refused it for its own sake. The kernel does not
    // say when one of many peers has room again, and the others must not wait for it.
    const bool would_be_told = is_connected() || is_full();
    system_result<std::size_t> sent = send_on_unix(output_number(), header, next.descriptors);
    if (!sent && is_connected() &&
        (sent.error() == std::errc::connection_refused || sent.error() == std::errc::not_connected)) {
      const system_result<void> found = connect_again();
      sent = found ? send_on_unix(output_number(), header, next.descriptors) : std::unexpected(found.error());
    }
    if (sent || (sent.error() == try_again && would_be_told)) return sent.has_value();
    return std::unexpected(
        send_error(next, sent.error(), sent.error() == try_again ? "the peer's queue is full" : ""));
  }

  /// The kernel disconnects a socket whose peer has closed. It then sends nothing, also to a server that has
  /// restarted, and hears anybody.
  system_result<void> connect_again() {
    if (!only_sender_) only_sender_ = remote();
    if (dialled_ == address()) return std::unexpected(std::errc::connection_refused);
    const system_result<void> connected = sockets().connect(output_number(), dialled_);
    if (connected) only_sender_ = connected_peer(output_number());
    return connected;
  }

  bool is_full() const { return sockets().unacknowledged(output_number()) >= send_buffer(); }

  std::size_t send_buffer() const {
    return static_cast<std::size_t>(sockets().get_option(output_number(), SOL_SOCKET, SO_SNDBUF).value_or(0));
  }

  batch_read read_batch() override {
    std::size_t count = 0;
    while (count < most_in_batch && input_number() >= 0 && receive_one()) ++count;
    link().end_batch();
    return {.packets = count, .may_have_more = count == most_in_batch};
  }

  bool receive_one() {
    const auto size = system_call(recv, input_number(), nullptr, 0U, MSG_PEEK | MSG_TRUNC | MSG_DONTWAIT);
    if (!size) return report_unless_empty(size.error());
    buffer room(static_cast<std::size_t>(*size));
    system_result<unix_input> input = receive_on_unix(input_number(), room.prepare(0), MSG_TRUNC);
    if (!input) return report_unless_empty(input.error());
    // Another process that shares the socket has taken the one that was measured.
    if (input->size > room.room()) return report_unless_empty(std::errc::message_size);
    const address sender = input->sender.size != 0 ? input->sender.to_address() : address::unix_socket("");
    if (only_sender_ && sender != *only_sender_) return true;
    if (const result<void> allowed = input->check_descriptors(max_descriptors_); !allowed) {
      link().report(allowed.error());
      return true;
    }
    room.commit(input->size);
    link().receive(datagram{.data = std::move(room),
                            .peer = is_connected() ? remote() : sender,
                            .local = local(),
                            .descriptors = std::move(input->descriptors)});
    return true;
  }

  bool report_unless_empty(std::errc code) {
    if (code != try_again) link().report(receive_error(code));
    return code != try_again;
  }

  socket_file file_;
  address dialled_;
  std::optional<address> only_sender_;  // Set once the kernel has stopped keeping others out.
  timer retry_;
  duration next_pause_ = shortest_pause;
  unsigned max_descriptors_;
};

}  // namespace

std::unique_ptr<channel_driver> make_unix_datagram_driver(bound_socket bound, const address& dialled,
                                                          const datagram_options& options) {
  const int number = bound.socket.get();
  return std::make_unique<unix_datagram_driver>(std::move(bound), sockets().local_address(number),
                                                connected_peer(number), dialled, options.max_descriptors);
}

}  // namespace sluice::detail
