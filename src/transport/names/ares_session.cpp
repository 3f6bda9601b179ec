#include "transport/names/ares_session.hpp"

#include <ares.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "base/kernel_address.hpp"

namespace sluice::detail {
namespace {

using namespace std::chrono_literals;

void check_status(int status, const std::string& doing) {
  if (status != ARES_SUCCESS) throw error(std::errc::io_error, doing, ares_strerror(status));
}

std::string comma_separated(const std::vector<address>& servers) {
  std::string list;
  for (const address& each : servers) list += (list.empty() ? "" : ",") + each.to_string();
  return list;
}

dns_answer answer_from(const ares_addrinfo& info) {
  dns_answer answer;
  // A TTL with its top bit set counts as 0 (RFC 2181, section 8).
  const auto limit_ttl = [&](int ttl) {
    answer.ttl = std::min<duration>(answer.ttl, std::chrono::seconds(std::max(ttl, 0)));
  };
  for (const ares_addrinfo_cname* alias = info.cnames; alias != nullptr; alias = alias->next) {
    limit_ttl(alias->ttl);
  }
  for (const ares_addrinfo_node* node = info.nodes; node != nullptr; node = node->ai_next) {
    kernel_address found(node->ai_family == AF_INET ? address::family::ipv4 : address::family::ipv6);
    std::memcpy(found.get(), node->ai_addr, found.size);
    answer.found.push_back(found.to_address());
    limit_ttl(node->ai_ttl);
  }
  return answer;
}

}  // namespace

/// The channel, and the functions that c-ares calls.
struct ares_session::library {
  struct question {
    ares_session& session;
    promise<dns_answer> done;
  };

  library() = default;
  library(const library&) = delete;
  library& operator=(const library&) = delete;
  ~library() { ares_destroy(channel); }

  static void on_answer(void* context, int status, int /*timeouts*/, ares_addrinfo* info) noexcept {
    const std::unique_ptr<question> asked(static_cast<question*>(context));
    const std::unique_ptr<ares_addrinfo, void (*)(ares_addrinfo*)> owned(info, ares_freeaddrinfo);
    switch (status) {
      case ARES_SUCCESS: asked->done.set_value(answer_from(*info)); break;
      case ARES_ENODATA: asked->done.set_value(); break;
      case ARES_ENOTFOUND: asked->done.set_value(dns_answer{.name_exists = false}); break;
      default: asked->done.set_error(asked->session.failure_of(status));
    }
  }

  static void on_interest(void* context, int socket, int readable, int writable) noexcept {
    auto& session = *static_cast<ares_session*>(context);
    try {
      session.watch(socket, {.readable = readable != 0, .writable = writable != 0});
    } catch (...) {
      session.local_trouble_ = error::from_current_exception(session.doing_);
    }
  }

  static int open_socket(int domain, int type, int protocol, void* context) noexcept {
    const int opened = ::socket(domain, type | SOCK_NONBLOCK | SOCK_CLOEXEC, protocol);
    if (const int problem = errno; opened < 0 && problem != EAFNOSUPPORT) {
      auto& session = *static_cast<ares_session*>(context);
      session.local_trouble_ = error(static_cast<std::errc>(problem), session.doing_);
    }
    return opened;
  }

  static ssize_t send(int socket, const iovec* parts, int count, void* /*context*/) noexcept {
    msghdr message{};
    message.msg_iov = const_cast<iovec*>(parts);
    message.msg_iovlen = static_cast<std::size_t>(count);
    return sendmsg(socket, &message, MSG_NOSIGNAL);
  }

  /// With its own, c-ares 1.18 can raise SIGPIPE, and sets close-on-exec only after a socket is open.
  static constexpr ares_socket_functions socket_functions{
      .asocket = open_socket,
      .aclose = [](int socket, void* /*context*/) { return ::close(socket); },
      .aconnect = [](int socket, const sockaddr* to, socklen_t size,
                     void* /*context*/) { return ::connect(socket, to, size); },
      .arecvfrom = [](int socket, void* into, std::size_t room, int flags, sockaddr* from, socklen_t* size,
                      void* /*context*/) { return recvfrom(socket, into, room, flags, from, size); },
      .asendv = send};

  ares_channel channel = nullptr;
};

ares_session::ares_session(event_loop& loop, const dns_options& options, std::string doing)
    : loop_(loop), doing_(std::move(doing)), library_(std::make_unique<library>()) {
  static const int initialised = ares_library_init(ARES_LIB_INIT_ALL);
  check_status(initialised, doing_);

  std::string only_dns = "b";
  std::string config_file = options.config_file;
  const auto first_wait = std::clamp<duration>(options.retry_after, 1ms, 1h);
  ares_options settings{};
  settings.timeout = static_cast<int>(first_wait / 1ms);
  // Enough rounds, each twice as long as the one before, to fill the timeout.
  const auto first_waits = static_cast<std::uint64_t>(options.timeout / first_wait);
  settings.tries = static_cast<int>(std::bit_width(first_waits + 1));
  settings.lookups = only_dns.data();
  settings.resolvconf_path = config_file.data();
  settings.sock_state_cb = library::on_interest;
  settings.sock_state_cb_data = this;
  constexpr int given =
      ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_LOOKUPS | ARES_OPT_RESOLVCONF | ARES_OPT_SOCK_STATE_CB;
  check_status(ares_init_options(&library_->channel, &settings, given), doing_);
  ares_set_socket_functions(library_->channel, &library::socket_functions, this);
  if (options.servers.empty()) return;
  check_status(ares_set_servers_ports_csv(library_->channel, comma_separated(options.servers).c_str()),
               doing_);
}

ares_session::~ares_session() { retry_.cancel(); }

future<dns_answer> ares_session::ask(const std::string& full_name, address::family family) {
  auto asked = std::make_unique<library::question>(*this, promise<dns_answer>(&loop_));
  future<dns_answer> answer = asked->done.get_future();
  ares_addrinfo_hints hints{};
  hints.ai_flags = ARES_AI_NOSORT;  // Sorting opens a socket for each address.
  hints.ai_family = family == address::family::ipv4 ? AF_INET : AF_INET6;
  ares_getaddrinfo(library_->channel, full_name.c_str(), nullptr, &hints, library::on_answer,
                   asked.release());
  set_timer();
  return answer;
}

void ares_session::watch(int socket, readiness interest) {
  if (!interest.readable && !interest.writable) {
    watches_.erase(socket);
  } else if (const auto known = watches_.find(socket); known != watches_.end()) {
    known->second.change(interest);
  } else {
    watches_.emplace(
        socket, loop_.watch(socket, interest, [this, socket](readiness ready) { process(socket, ready); }));
  }
}

void ares_session::process(int socket, readiness ready) {
  ares_process_fd(library_->channel, ready.readable ? socket : ARES_SOCKET_BAD,
                  ready.writable ? socket : ARES_SOCKET_BAD);
  set_timer();
}

void ares_session::set_timer() {
  retry_.cancel();
  timeval room{};
  const timeval* const wait = ares_timeout(library_->channel, nullptr, &room);
  if (wait == nullptr) return;
  // c-ares rounds down to a millisecond, and the loop would spin through the rest.
  const duration delay = std::chrono::seconds(wait->tv_sec) + std::chrono::microseconds(wait->tv_usec) + 1ms;
  retry_ = loop_.schedule(delay, [this] { process(ARES_SOCKET_BAD, {}); });
}

error ares_session::failure_of(int status) const {
  if (local_trouble_) return *local_trouble_;
  if (status == ARES_ETIMEOUT) return {std::errc::timed_out, doing_, "no name server has answered"};
  // c-ares 1.18 gives this status also for a server that answers SERVFAIL or REFUSED.
  return {std::errc::resource_unavailable_try_again, doing_,
          status == ARES_ECONNREFUSED ? "the name servers failed, refused, or cannot be reached"
                                      : ares_strerror(status)};
}

}  // namespace sluice::detail
