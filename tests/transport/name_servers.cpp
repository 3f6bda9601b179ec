#include "transport/name_servers.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/kernel_address.hpp"
#include "support/test_server.hpp"

namespace sluice::test {
namespace {

constexpr std::size_t header_size = 12;

void check(bool worked, const std::string& doing) {
  if (!worked) throw std::runtime_error("could not " + doing);
}

void put(std::string& message, std::size_t value, int width) {
  while (width-- > 0) message += static_cast<char>(value >> (8 * width));
}

/// Cuts `query` off behind its question.
mock_name_server::question read_question(std::string& query) {
  std::string name;
  std::size_t at = header_size;
  while (const auto length = static_cast<std::size_t>(static_cast<unsigned char>(query.at(at++)))) {
    name += (name.empty() ? "" : ".") + query.substr(at, length);
    at += length;
  }
  query.resize(at + 4);
  return {.name = name, .is_ipv4 = query[at + 1] == 1};
}

std::string response_to(const std::string& query, bool is_ipv4, const mock_name_server::reply& reply) {
  std::string records;
  std::size_t count = 0;
  for (const std::string& host : reply.hosts) {
    const address known = address::parse(host, 0).value();
    if ((known.kind() == address::family::ipv4) != is_ipv4) continue;
    put(records, 0xc000 | header_size, 2);      // A pointer to the question's name.
    records += query.substr(query.size() - 4);  // Its type and class.
    put(records, reply.ttl, 4);
    put(records, known.ip().size(), 2);
    records.append(known.ip().begin(), known.ip().end());
    ++count;
  }
  std::string header = query.substr(0, 2);
  put(header, 0x8180U | std::to_underlying(reply.status), 2);
  for (const std::size_t entries : {1UZ, count, 0UZ, 0UZ}) put(header, entries, 2);
  return header + query.substr(header_size) + records;
}

/// A loopback address that no other process of these tests has.
std::string own_host() {
  const auto id = static_cast<unsigned>(getpid());
  return "127." + std::to_string(64 + (id >> 16)) + "." + std::to_string((id >> 8) & 255) + "." +
         std::to_string(id & 255);
}

}  // namespace

dns_options asking_only(const std::vector<address>& servers) {
  check(!servers.empty(), "find a server to ask");
  return {.servers = servers, .hosts_file = "/dev/null", .config_file = "/dev/null", .timeout = patience};
}

std::string found_by(const std::shared_ptr<resolver>& names, event_loop& loop, const std::string& host) {
  const result<resolver::addresses> found = outcome_of(resolve(host + ":80", loop, names));
  if (!found) return found.error().message();
  std::string text;
  for (const address& each : *found) text += (text.empty() ? "" : " ") + each.host();
  return text;
}

mock_name_server::mock_name_server(script answer)
    : answer_(std::move(answer)), socket_(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)) {
  detail::kernel_address where(address::parse("127.0.0.1:0").value());
  check(bind(socket_.get(), where.get(), where.size) == 0, "bind a name server");
  check(getsockname(socket_.get(), where.get(), &where.size) == 0, "get a name server's port");
  address_ = where.to_address();
  thread_ = std::jthread([this] { serve(); });
}

mock_name_server::~mock_name_server() {
  detail::kernel_address self(address_);
  sendto(socket_.get(), "", 0, 0, self.get(), self.size);  // An empty datagram ends the thread.
}

std::vector<std::string> mock_name_server::asked() const {
  const std::scoped_lock lock(mutex_);
  return asked_;
}

void mock_name_server::serve() {
  while (true) {
    std::string query(512, '\0');
    detail::kernel_address client(address::family::ipv4);
    const ssize_t size = recvfrom(socket_.get(), query.data(), query.size(), 0, client.get(), &client.size);
    if (size == 0) return;
    if (size < 0) continue;
    const question asked = read_question(query);
    if (const std::scoped_lock lock(mutex_); asked.is_ipv4) asked_.push_back(asked.name);
    if (const std::optional<reply> given = answer_(asked)) {
      const std::string response = response_to(query, asked.is_ipv4, *given);
      sendto(socket_.get(), response.data(), response.size(), 0, client.get(), client.size);
    }
  }
}

dnsmasq::dnsmasq(std::vector<std::string> arguments) : address_(peer_listener(own_host()).local_address()) {
  arguments.insert(arguments.begin(),
                   {program, "--no-daemon", "--conf-file=/dev/null", "--no-resolv", "--no-hosts",
                    "--local=/test/", "--bind-interfaces", "--listen-address=" + address_.host(),
                    "--port=" + std::to_string(address_.port())});
  std::vector<char*> words;
  for (std::string& each : arguments) words.push_back(each.data());
  words.push_back(nullptr);

  std::array<int, 2> ends{};
  check(pipe2(ends.data(), O_CLOEXEC) == 0, "make a pipe");
  log_ = descriptor(ends[0]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  const int problem = posix_spawn(&process_, program, &actions, nullptr, words.data(), nullptr);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  check(problem == 0, "run dnsmasq");

  for (std::string log; !log.contains("started");) {
    char next = 0;
    check(read(log_.get(), &next, 1) == 1, "start " + log);
    log += next;
  }
}

dnsmasq::~dnsmasq() {
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

}  // namespace sluice::test
