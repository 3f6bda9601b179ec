// The simulated kernel's table of sockets: addresses, options, listening and accepting.

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include <sluice/base/require.hpp>

#include "testing/simulator/simulated_network.hpp"

namespace sluice::detail {

using namespace std::chrono_literals;

namespace {

constexpr std::uint16_t first_ephemeral_port = 32768;

address with_port(const address& host, std::uint16_t port) { return *address::parse(host.host(), port); }

address loopback(address::family family) {
  return *address::parse(family == address::family::ipv4 ? "127.0.0.1" : "::1", 0);
}

/// Whether a socket that is bound to `bound` gets what comes for `where`, on the same port.
bool covers(const simulated_socket& bound, const address& where) {
  if (!bound.local.is_any()) return bound.local == where;
  return bound.family == where.kind() ||
         (bound.family == address::family::ipv6 && bound.option(IPPROTO_IPV6, IPV6_V6ONLY).value_or(0) == 0);
}

}  // namespace

simulated_socket* simulated_network::find(int socket) noexcept {
  const auto found = sockets_.find(socket);
  return found != sockets_.end() ? &found->second : nullptr;
}

simulated_socket& simulated_network::at(int socket) noexcept {
  simulated_socket* const found = find(socket);
  require(found != nullptr, "a simulation was asked about a socket that is closed, or is not its own");
  return *found;
}

descriptor simulated_network::add(simulated_socket socket) {
  socket.opened = turns_.now();
  sockets_.emplace(next_number_, std::move(socket));
  return descriptor(next_number_++);
}

system_result<descriptor> simulated_network::open(address::family family) { return add({.family = family}); }

void simulated_network::close(int number) noexcept {
  if (number < first_number) return kernel_->close(number);
  const simulated_socket& closed = at(number);
  if (closed.connection) closed.connection->close(closed.resets_on_close);
  for (const auto& never_accepted : closed.backlog) never_accepted->close(true);
  const auto [first, last] = bound_.equal_range(closed.local.port());
  const auto binding = std::find_if(first, last, [&](const auto& each) { return each.second == number; });
  if (binding != last) bound_.erase(binding);
  sockets_.erase(number);
}

/// Ports go round in order, so that an address names one connection for as long as can be.
std::uint16_t simulated_network::free_port() {
  for (unsigned tried = 0; tried < first_ephemeral_port; ++tried) {
    last_port_ = std::max(static_cast<std::uint16_t>(last_port_ + 1), first_ephemeral_port);
    if (!bound_.contains(last_port_)) return last_port_;
  }
  return 0;
}

bool simulated_network::is_taken(const address& where, const simulated_socket& wanted_by) {
  const auto [first, last] = bound_.equal_range(where.port());
  return std::any_of(first, last, [&](const auto& each) {
    const simulated_socket& other = at(each.second);
    const auto both_set = [&](int name) {
      return other.option(SOL_SOCKET, name).value_or(0) != 0 &&
             wanted_by.option(SOL_SOCKET, name).value_or(0) != 0;
    };
    return (covers(other, where) || covers(wanted_by, other.local)) && !both_set(SO_REUSEPORT) &&
           (other.is_listening() || !both_set(SO_REUSEADDR));
  });
}

system_result<void> simulated_network::bind(int socket, const address& where) {
  simulated_socket& bound = at(socket);
  if (where.kind() != bound.family) return std::unexpected(std::errc::address_family_not_supported);
  bound.local = where.port() != 0 ? where : with_port(where, free_port());
  if (bound.local.port() == 0 || is_taken(bound.local, bound)) {
    bound.local = {};
    return std::unexpected(std::errc::address_in_use);
  }
  bound_.emplace(bound.local.port(), socket);
  return {};
}

system_result<void> simulated_network::listen(int socket, int backlog) {
  constexpr int system_maximum = 4096;
  at(socket).backlog_limit = static_cast<std::size_t>(std::min(backlog, system_maximum)) + 1;
  record_.trace(turns_.running_name(), [&] { return "listens on " + at(socket).local.to_string(); });
  return {};
}

system_result<void> simulated_network::connect(int socket, const address& remote) {
  simulated_socket& client = at(socket);
  if (client.local == address() && !bind(socket, loopback(client.family))) {
    return std::unexpected(std::errc::address_not_available);
  }
  if (client.local.is_any()) client.local = with_port(loopback(client.family), client.local.port());
  const address target = remote.is_any() ? with_port(loopback(client.family), remote.port()) : remote;
  client.connection = tcp_end::connect(*this, client.local, target, settings_of(client));
  return {};
}

std::vector<simulated_socket*> simulated_network::listeners_for(const address& where) {
  std::vector<simulated_socket*> found;
  for (auto [next, last] = bound_.equal_range(where.port()); next != last; ++next) {
    simulated_socket& each = at(next->second);
    if (each.is_listening() && covers(each, where)) found.push_back(&each);
  }
  return found;
}

bool simulated_network::offer(const std::shared_ptr<tcp_end>& server) {
  const std::vector<simulated_socket*> listeners = listeners_for(server->local());
  if (listeners.empty() || roll_.chance(plan_.refused_connect)) {
    if (!listeners.empty()) note_harm(*server);
    server->abort(std::errc::connection_refused);
    return true;
  }
  simulated_socket& listener = *listeners[roll_.between(0, listeners.size() - 1)];
  if (listener.backlog.size() == listener.backlog_limit) return false;
  server->establish(settings_of(listener));
  listener.backlog.push_back(server);
  if (listener.on_connection) listener.on_connection();
  return true;
}

system_result<descriptor> simulated_network::accept(int listener) {
  simulated_socket& from = at(listener);
  const std::shared_ptr<tcp_end> oldest = from.backlog.front();
  const bool fails = roll_.chance(plan_.failed_accept);
  if (fails && roll_.chance(0.5)) from.lacks_descriptors_until = turns_.now() + 1us + roll_.up_to(2s);
  const bool lacks_descriptors = from.lacks_descriptors_until > turns_.now();
  if (fails || lacks_descriptors) note_harm(*oldest);
  record_.trace(turns_.running_name(), [&] {
    return (fails || lacks_descriptors ? "fails to accept " : "accepts ") + oldest->remote().to_string();
  });
  if (lacks_descriptors) return std::unexpected(std::errc::too_many_files_open);
  from.backlog.pop_front();
  if (!fails)
    return add(
        {.family = from.family, .local = oldest->local(), .options = from.options, .connection = oldest});
  oldest->close(true);
  return std::unexpected(std::errc::connection_aborted);
}

/// Files are the real ones.
system_result<std::size_t> simulated_network::send_file(int socket, int file, std::uint64_t offset,
                                                        std::size_t count) {
  std::string piece(std::min(count, end_of(socket).settings.send_buffer), '\0');
  const auto got = system_call(pread, file, piece.data(), piece.size(), static_cast<off_t>(offset));
  if (!got) return std::unexpected(got.error());
  if (*got == 0) return 0;
  const std::string_view part(piece.data(), static_cast<std::size_t>(*got));
  const system_result<std::size_t> sent = end_of(socket).send({&part, 1});
  return sent == 0U ? std::unexpected(std::errc::resource_unavailable_try_again) : sent;
}

system_result<void> simulated_network::set_option(int socket, int level, int name,
                                                  std::span<const std::byte> value) {
  int number = 0;
  std::memcpy(&number, value.data(), std::min(value.size(), sizeof number));
  simulated_socket& changed = at(socket);
  changed.options[{level, name}] = number;
  if (changed.connection) changed.connection->settings = settings_of(changed, changed.connection->settings);
  return {};
}

system_result<int> simulated_network::get_option(int socket, int level, int name) {
  const simulated_socket& asked = at(socket);
  const int value = asked.option(level, name).value_or(0);
  if (level != SOL_SOCKET) return value;
  switch (name) {
    case SO_ERROR: return asked.connection ? static_cast<int>(asked.connection->take_error()) : 0;
    case SO_DOMAIN: return asked.family == address::family::ipv4 ? AF_INET : AF_INET6;
    case SO_SNDBUF:
    case SO_RCVBUF: return 2 * std::min(value, 1 << 29);  // Linux doubles them, for its bookkeeping.
    default: return value;
  }
}

tcp_settings simulated_network::settings_of(const simulated_socket& socket) {
  const auto buffer_size = [&] {
    return roll_.chance(plan_.small_buffer) ? 64 + roll_.any_magnitude(32 << 10) : std::size_t{256} << 10;
  };
  return settings_of(socket, {.send_buffer = buffer_size(), .receive_buffer = buffer_size()});
}

tcp_settings simulated_network::settings_of(const simulated_socket& socket, tcp_settings settings) {
  const auto tcp = [&](int name, int system_default) {
    return socket.option(IPPROTO_TCP, name).value_or(system_default);
  };
  if (const auto size = socket.option(SOL_SOCKET, SO_SNDBUF))
    settings.send_buffer = static_cast<std::size_t>(*size);
  if (const auto size = socket.option(SOL_SOCKET, SO_RCVBUF))
    settings.receive_buffer = static_cast<std::size_t>(*size);
  settings.silence_limit = duration::max();
  if (socket.option(SOL_SOCKET, SO_KEEPALIVE).value_or(0) != 0) {
    settings.silence_limit =
        std::chrono::seconds(tcp(TCP_KEEPIDLE, 7200) + (tcp(TCP_KEEPINTVL, 75) * tcp(TCP_KEEPCNT, 9)));
  }
  const std::chrono::milliseconds user_timeout(tcp(TCP_USER_TIMEOUT, 0));
  settings.unacknowledged_limit = user_timeout != 0ms ? user_timeout : 925s;
  return settings;
}

}  // namespace sluice::detail
