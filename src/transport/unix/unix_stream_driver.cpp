// A unix connection. It reads for itself, because the pollers' plain reads would silently close the
// descriptors that a peer passes.
//
// What has been sent is in the peer's queue, where no close destroys it, so nothing is ever unacknowledged.

#include "transport/unix/unix_stream_driver.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include <sluice/transport/unix_socket.hpp>

#include "base/socket_calls.hpp"
#include "loop/gathered_send.hpp"
#include "transport/sockets/polled_driver.hpp"
#include "transport/unix/unix_calls.hpp"

namespace sluice::detail {
namespace {

class unix_stream_driver final : public polled_driver {
 public:
  unix_stream_driver(bound_socket connected, driver_traits traits, unsigned max_descriptors)
      : polled_driver(std::move(traits), std::move(connected.socket)),
        file_(std::move(connected.file)),
        max_descriptors_(max_descriptors) {}

  std::size_t send(const chain& data) override {
    gathered_send parts;
    const std::size_t sent = settle_send(send_on_unix(output_number(), *parts.describe(data), unsent_));
    if (sent != 0) unsent_.clear();
    return sent;
  }

  bool takes(const any_message& message) const noexcept override {
    return message.get_if<descriptors>() != nullptr;
  }

  void send_messages(outgoing_messages waiting) override {
    std::vector<descriptor>& more = waiting.at(0)->get_if<descriptors>()->list;
    if (const result<void> few = check_descriptors_to_send(unsent_.size() + more.size()); !few)
      throw few.error();
    std::ranges::move(more, std::back_inserter(unsent_));
    waiting.pop();
  }

  void send_fin() noexcept override {
    unsent_.empty() ? sockets().send_fin(output_number()) : link().fail(stranded_descriptors());
  }

  void close(bool with_reset) noexcept override {
    if (!unsent_.empty()) spoil_close(stranded_descriptors());
    file_ = {};
    polled_driver::close(with_reset);
  }

 private:
  static error stranded_descriptors() {
    return {std::errc::no_message, "pass descriptors", "no byte was written after them to carry them"};
  }

  bool on_readable() override {
    buffer room(turn_share);
    std::span<char> wanted = room.prepare(0).first(turn_share);
    bool stops_early = false;
    if (max_descriptors_ != 0) {
      const system_result<unix_input> seen = receive_on_unix(input_number(), wanted, MSG_PEEK);
      if (!seen || seen->size == 0) return deliver({}, size_of(seen));
      const std::size_t plain = seen->met_descriptors() ? count_plain_bytes(wanted.first(seen->size)) : 0;
      wanted = wanted.first(plain != 0 ? plain : seen->size);
      stops_early = seen->met_descriptors();
    }
    system_result<unix_input> input = receive_on_unix(input_number(), wanted, 0);
    if (input && input->met_descriptors()) {
      if (const result<void> allowed = input->check_descriptors(max_descriptors_); !allowed) {
        fail_input(allowed.error());
        return false;
      }
      link().receive(descriptors(std::move(input->descriptors)));
    }
    // With SO_PASSCRED, a read also stops where the bytes of another process begin.
    return deliver(std::move(room), size_of(input)) || stops_early || (input && input->met_controls);
  }

  /// A read joins the send that carries descriptors to earlier ones, and does not say where they meet. But
  /// one that cannot store its last byte counts only the sends before that one, and a peek does no harm by
  /// failing. A kernel that answered otherwise would make descriptors come early, and never late.
  std::size_t count_plain_bytes(std::span<char> peeked) const {
    std::array<iovec, 2> parts{{{peeked.data(), peeked.size() - 1}, {nullptr, 1}}};
    msghdr header{};
    header.msg_iov = parts.data();
    header.msg_iovlen = parts.size();
    return static_cast<std::size_t>(
        system_call(recvmsg, input_number(), &header, MSG_PEEK | MSG_DONTWAIT).value_or(0));
  }

  static system_result<std::size_t> size_of(const system_result<unix_input>& input) {
    if (!input) return std::unexpected(input.error());
    return input->size;
  }

  socket_file file_;
  std::vector<descriptor> unsent_;  // They wait for the next byte.
  unsigned max_descriptors_;
};

}  // namespace

std::unique_ptr<channel_driver> make_unix_stream_driver(bound_socket connected, const address& local,
                                                        const address& remote, unsigned max_descriptors) {
  return std::make_unique<unix_stream_driver>(
      std::move(connected), driver_traits{.local = local, .remote = remote}, max_descriptors);
}

}  // namespace sluice::detail
