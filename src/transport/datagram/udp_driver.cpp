// A UDP socket. A turn makes one `recvmmsg` and one `sendmmsg`.

#include <netinet/udp.h>

#include <limits>

#include "base/socket_calls.hpp"
#include "loop/loop_core.hpp"
#include "transport/datagram/udp_batches.hpp"

namespace sluice::detail {
namespace {

class udp_driver final : public datagram_driver {
 public:
  udp_driver(descriptor socket, const address& local, const address& remote, bool offloads)
      : datagram_driver(std::move(socket), local, remote),
        largest_in_run_(offloads ? std::numeric_limits<std::size_t>::max() : 0) {}

  void send_messages(outgoing_messages waiting) override {
    udp_output batch(local(), is_connected(), largest_in_run_);
    for (std::size_t i = 0; const any_message* message = waiting.at(i); ++i) {
      const auto next = outgoing_datagram::of(*message);
      const std::optional<error> objection = objection_to(next);
      if (objection && i == 0) return waiting.drop(*objection);
      if (objection || !batch.add(next)) break;
    }
    const system_result<std::size_t> sent = batch.send(output_number());
    if (sent) {
      for (std::size_t i = 0; i < *sent; ++i) waiting.pop();
    } else if (sent.error() == try_again) {
      await_room();
    } else {
      send_first_alone(waiting, sent.error(), batch.starts_with_run());
    }
  }

 private:
  static constexpr auto try_again = std::errc::resource_unavailable_try_again;

  batch_read read_batch() override {
    udp_input batch;
    const system_result<std::size_t> count = batch.receive(input_number());
    if (!count) {
      const bool may_have_more = discard_queued_errors();
      const bool has_failed = count.error() != try_again;
      if (has_failed) link().report(receive_error(count.error()));
      return {.packets = 0, .may_have_more = may_have_more || has_failed};
    }
    for (std::size_t i = 0; i < *count; ++i) deliver_each(batch.at(i, local()));
    link().end_batch();
    return {.packets = *count, .may_have_more = *count == udp_input::most_packets};
  }

  /// With an option such as IP_RECVERR, the kernel keeps a note of each error. Until they are taken they fill
  /// the receive buffer, and the socket polls as ready. Returns whether more may be there.
  bool discard_queued_errors() const noexcept {
    for (std::size_t i = 0; i < udp_input::most_packets; ++i) {
      if (!system_call(recv, input_number(), nullptr, 0U, MSG_ERRQUEUE | MSG_DONTWAIT)) return false;
    }
    return true;
  }

  /// Copying costs far less than the system call did, and lets a handler keep a datagram.
  void deliver_each(const udp_input::packet& packet) {
    std::string_view rest = packet.data;
    do {
      const std::string_view data = rest.substr(0, packet.datagram_size);
      rest.remove_prefix(data.size());
      link().receive(datagram{.data = bytes::copy_of(data), .peer = packet.peer, .local = packet.local});
    } while (!rest.empty());
  }

  /// A send also fails for what is not the datagram's fault: because the kernel will not segment it, or on a
  /// connected socket to tell of an ICMP error that an earlier one has met. A second try shows which it is.
  void send_first_alone(outgoing_messages waiting, std::errc first_error, bool was_run) {
    const auto first = outgoing_datagram::of(*waiting.at(0));
    udp_output alone(local(), is_connected(), 0);
    alone.add(first);
    const system_result<std::size_t> sent = alone.send(output_number());
    if (!sent && sent.error() != try_again) return waiting.drop(send_error(first, sent.error()));

    if (was_run && first_error == std::errc::io_error) {
      largest_in_run_ = 0;  // The device computes no checksums, or IPsec is in the way.
    } else if (was_run &&
               (first_error == std::errc::invalid_argument || first_error == std::errc::message_size)) {
      largest_in_run_ = first.data.size() - 1;  // It needs fragments, which a run cannot have.
    } else if (is_connected()) {
      loop_core::of(link().loop()).post([link = link(), failure = receive_error(first_error)] {
        link.report(failure);
      });
    }
    sent ? waiting.pop() : await_room();
  }

  std::size_t largest_in_run_;
};

}  // namespace

std::unique_ptr<channel_driver> make_udp_driver(descriptor socket, const datagram_options& options) {
  const int number = socket.get();
  // A kernel that lacks this option may also ignore the request to segment, and send a run as one datagram.
  const bool offloads =
      options.segmentation_offload && sockets().set_option(number, SOL_UDP, UDP_GRO, bytes_of(1));
  return std::make_unique<udp_driver>(std::move(socket), sockets().local_address(number),
                                      connected_peer(number), offloads);
}

}  // namespace sluice::detail
