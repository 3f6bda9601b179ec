#include "transport/unix/unix_calls.hpp"

#include <algorithm>

#include <sluice/transport/unix_socket.hpp>

#include "loop/gathered_send.hpp"
#include "transport/sockets/control_messages.hpp"

namespace sluice::detail {
namespace {

/// An adopted socket may have been told to give credentials and a security label too.
using descriptor_room = control_room<CMSG_SPACE(descriptors::most * sizeof(int)) + 512>;

/// SCM_PIDFD, which comes after the raw option SO_PASSPIDFD and is too new for Debian 12's headers.
constexpr int process_descriptor = 4;

}  // namespace

result<void> unix_input::check_descriptors(unsigned most) const {
  if (descriptors.size() > most) {
    return std::unexpected(error(errc::too_long, "receive descriptors",
                                 "the peer passed " + std::to_string(descriptors.size()) +
                                     ", and max_descriptors is " + std::to_string(most)));
  }
  if (lost_descriptors) return std::unexpected(error(std::errc::too_many_files_open, "receive descriptors"));
  return {};
}

system_result<unix_input> receive_on_unix(int socket, std::span<char> room, int flags) {
  unix_input input;
  iovec part{.iov_base = room.data(), .iov_len = room.size()};
  descriptor_room control;
  msghdr header{.msg_name = input.sender.get(),
                .msg_namelen = input.sender.size,
                .msg_iov = &part,
                .msg_iovlen = 1,
                .msg_control = &control,
                .msg_controllen = sizeof control,
                .msg_flags = 0};
  const auto size = system_call(recvmsg, socket, &header, flags | MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (!size) return std::unexpected(size.error());
  input.size = static_cast<std::size_t>(*size);
  input.sender.size = header.msg_namelen;
  input.lost_descriptors = (header.msg_flags & MSG_CTRUNC) != 0;
  input.met_controls = header.msg_controllen != 0;
  for_each_control(header, [&](const control_message& each) {
    const bool is_passed = each.is(SOL_SOCKET, SCM_RIGHTS);
    if (!is_passed && !each.is(SOL_SOCKET, process_descriptor)) return;
    for (std::size_t i = 0; i < each.count<int>(); ++i) {
      descriptor owned(each.get<int>(i));
      if (is_passed) input.descriptors.push_back(std::move(owned));
    }
  });
  return input;
}

system_result<std::size_t> send_on_unix(int socket, msghdr header, std::span<const descriptor> passed) {
  descriptor_room control;
  if (!passed.empty()) {
    std::vector<int> numbers(passed.size());
    std::ranges::transform(passed, numbers.begin(), &descriptor::get);
    header.msg_control = &control;
    add_control(header, SOL_SOCKET, SCM_RIGHTS, std::as_bytes(std::span(numbers)));
  }
  const auto sent = system_call(sendmsg, socket, &header, send_flags);
  if (!sent) return std::unexpected(sent.error());
  return static_cast<std::size_t>(*sent);
}

result<void> check_descriptors_to_send(std::size_t count) {
  if (count <= descriptors::most) return {};
  return std::unexpected(error(std::errc::argument_list_too_long,
                               "pass " + std::to_string(count) + " descriptors",
                               "at most " + std::to_string(descriptors::most) + " can go at once"));
}

}  // namespace sluice::detail
