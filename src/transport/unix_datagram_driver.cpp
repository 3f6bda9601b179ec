// A unix datagram socket. Its datagrams can have megabytes, so it asks for the size of each before it reads.

#include "base/socket_calls.hpp"
#include "transport/datagram_driver.hpp"
#include "transport/unix_calls.hpp"

namespace sluice::detail {
namespace {

class unix_datagram_driver final : public datagram_driver {
 public:
  unix_datagram_driver(bound_socket bound, const address& local, const address& remote,
                       unsigned max_descriptors)
      : datagram_driver(std::move(bound.socket), local, remote),
        file_(std::move(bound.file)),
        max_descriptors_(max_descriptors) {}

  void send_messages(outgoing_messages waiting) override {
    for (unsigned i = 0; i < most_in_batch && waiting.at(0) != nullptr; ++i) {
      const result<bool> sent = send_one(outgoing_datagram::of(*waiting.at(0)));
      if (sent && !*sent) return await_room();
      sent ? waiting.pop() : waiting.drop(sent.error());
    }
  }

  void close(bool with_reset) noexcept override {
    file_ = {};
    datagram_driver::close(with_reset);
  }

 private:
  static constexpr unsigned most_in_batch = 32;
  static constexpr auto try_again = std::errc::resource_unavailable_try_again;

  /// False if it must wait for room.
  result<bool> send_one(const outgoing_datagram& next) const {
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
    const system_result<std::size_t> sent = send_on_unix(output_number(), header, next.descriptors);
    if (sent || (sent.error() == try_again && would_be_told)) return sent.has_value();
    return std::unexpected(
        send_error(next, sent.error(), sent.error() == try_again ? "the peer's queue is full" : ""));
  }

  bool is_full() const { return sockets().unacknowledged(output_number()) >= send_buffer(); }

  std::size_t send_buffer() const {
    return static_cast<std::size_t>(sockets().get_option(output_number(), SOL_SOCKET, SO_SNDBUF).value_or(0));
  }

  bool on_readable() override {
    bool may_have_more = true;
    for (unsigned i = 0; i < most_in_batch && may_have_more; ++i) {
      may_have_more = input_number() >= 0 && receive_one();
    }
    link().end_batch();
    return may_have_more;
  }

  bool receive_one() {
    const auto size = system_call(recv, input_number(), nullptr, 0U, MSG_PEEK | MSG_TRUNC | MSG_DONTWAIT);
    if (!size) return report_unless_empty(size.error());
    buffer room(static_cast<std::size_t>(*size));
    system_result<unix_input> input = receive_on_unix(input_number(), room.prepare(0), MSG_TRUNC);
    if (!input) return report_unless_empty(input.error());
    // Another process that shares the socket has taken the one that was measured.
    if (input->size > room.room()) return report_unless_empty(std::errc::message_size);
    if (const result<void> allowed = input->check_descriptors(max_descriptors_); !allowed) {
      link().report(allowed.error());
      return true;
    }
    room.commit(input->size);
    link().receive(
        datagram{.data = std::move(room),
                 .peer = input->sender.size != 0 ? input->sender.to_address() : address::unix_socket(""),
                 .local = local(),
                 .descriptors = std::move(input->descriptors)});
    return true;
  }

  bool report_unless_empty(std::errc code) {
    if (code != try_again) link().report(receive_error(code));
    return code != try_again;
  }

  socket_file file_;
  unsigned max_descriptors_;
};

}  // namespace

std::unique_ptr<channel_driver> make_unix_datagram_driver(bound_socket bound,
                                                          const datagram_options& options) {
  const int number = bound.socket.get();
  return std::make_unique<unix_datagram_driver>(std::move(bound), sockets().local_address(number),
                                                connected_peer(number), options.max_descriptors);
}

}  // namespace sluice::detail
