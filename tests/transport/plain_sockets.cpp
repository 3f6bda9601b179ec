#include "transport/plain_sockets.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "base/kernel_address.hpp"
#include "base/system_call.hpp"
#include "transport/sockets/control_messages.hpp"

namespace sluice::test {
namespace {

using detail::kernel_address;

template <class Function, class... Arguments>
auto checked(Function function, Arguments... arguments) {
  return detail::value_or_throw(detail::system_call(function, arguments...), "use a plain socket");
}

}  // namespace

plain_socket::plain_socket(address::family family, int type)
    : plain_socket(descriptor(checked(socket, detail::domain_of(family), type, 0))) {}

plain_socket::plain_socket(descriptor open) : socket_(std::move(open)) {
  const timeval limit{.tv_sec = patience.count(), .tv_usec = 0};
  for (const int name : {SO_RCVTIMEO, SO_SNDTIMEO})
    checked(setsockopt, number(), SOL_SOCKET, name, &limit, socklen_t{sizeof limit});
}

plain_socket plain_socket::bound(const address& where, int type) {
  plain_socket made(where.kind(), type);
  kernel_address own(where);
  checked(bind, made.number(), own.get(), own.size);
  return made;
}

plain_socket plain_socket::connected(const address& remote, int type) {
  plain_socket made(remote.kind(), type);
  made.connect(remote);
  return made;
}

void plain_socket::connect(const address& remote) {
  kernel_address target(remote);
  checked(::connect, number(), target.get(), target.size);
}

void plain_socket::set(int level, int name, int value) {
  checked(setsockopt, number(), level, name, &value, socklen_t{sizeof value});
}

void plain_socket::send(std::string_view data, const address& to, const std::vector<int>& passed) {
  kernel_address target(to);
  iovec part{.iov_base = const_cast<char*>(data.data()), .iov_len = data.size()};
  detail::control_room<2048> control{};
  msghdr header{to != address() ? target.get() : nullptr, target.size, &part, 1, &control, 0, 0};
  if (!passed.empty()) detail::add_control(header, SOL_SOCKET, SCM_RIGHTS, std::as_bytes(std::span(passed)));
  checked(sendmsg, number(), &header, MSG_NOSIGNAL);
}

plain_socket::packet plain_socket::receive() {
  packet got{.data = std::string(std::size_t{256} << 10, '\0'), .sender = {}, .descriptors = {}};
  kernel_address sender;
  iovec part{.iov_base = got.data.data(), .iov_len = got.data.size()};
  detail::control_room<2048> control{};
  msghdr header{sender.get(), sender.size, &part, 1, &control, sizeof control, 0};
  got.data.resize(static_cast<std::size_t>(checked(recvmsg, number(), &header, MSG_CMSG_CLOEXEC)));
  sender.size = header.msg_namelen;
  got.sender = sender.to_address();
  detail::for_each_control(header, [&](const detail::control_message& each) {
    for (std::size_t i = 0; each.is(SOL_SOCKET, SCM_RIGHTS) && i < each.count<int>(); ++i)
      got.descriptors.emplace_back(each.get<int>(i));
  });
  return got;
}

address plain_socket::local_address() const {
  kernel_address own;
  checked(getsockname, number(), own.get(), &own.size);
  return own.to_address();
}

std::array<descriptor, 2> socket_pair(int type) {
  std::array<int, 2> ends{};
  checked(socketpair, AF_UNIX, type, 0, ends.data());
  return {descriptor(ends[0]), descriptor(ends[1])};
}

std::array<descriptor, 2> make_pipe() {
  std::array<int, 2> ends{};
  checked(pipe, ends.data());
  return {descriptor(ends[0]), descriptor(ends[1])};
}

descriptor pipe_holding(std::string_view text) {
  auto [reading, writing] = make_pipe();
  checked(write, writing.get(), text.data(), text.size());
  return std::move(reading);
}

std::string read_pipe(const descriptor& end) {
  std::string all;
  std::array<char, 4096> piece{};
  while (true) {
    pollfd ready{.fd = end.get(), .events = POLLIN, .revents = 0};
    if (checked(poll, &ready, 1U, static_cast<int>(patience.count()) * 1000) == 0)
      throw std::runtime_error("the pipe still has a writer");
    const auto count = static_cast<std::size_t>(checked(read, end.get(), piece.data(), piece.size()));
    if (count == 0) return all;
    all.append(piece.data(), count);
  }
}

address unused_abstract_name() {
  static std::atomic<int> count = 0;
  return address::unix_socket("@sluice-test-" + std::to_string(getpid()) + "-" + std::to_string(++count));
}

private_network::private_network(const std::string& setup)
    : original_(open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC)) {
  if (!original_ || unshare(CLONE_NEWNET) != 0) return;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread runs a command.
  is_ready_ = std::system(("ip link set lo up && " + setup).c_str()) == 0;
}

private_network::~private_network() { setns(original_.get(), CLONE_NEWNET); }

void echo_datagrams(pipeline& handlers) {
  handlers.add([](context& ctx, datagram message) { ctx.write(std::move(message)); });
}

loop_group& with_datagrams::loops() { return loops_ ? *loops_ : loops_.emplace(on_poller()); }

datagram_bootstrap with_datagrams::bootstrap(const datagram_options& options, const pipeline_builder& build) {
  return datagram_bootstrap(loops()).socket(options).pipeline([this, build](pipeline& handlers) {
    if (build) build(handlers);
    handlers.add([this](context& /*ctx*/, datagram message) { received.put(std::move(message)); });
    handlers.add(error_catcher(errors));
  });
}

}  // namespace sluice::test
