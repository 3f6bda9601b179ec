#pragma once

// Name servers on loopback.

#include <sys/types.h>

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <sluice/base/descriptor.hpp>
#include <sluice/transport/dns_resolver.hpp>

namespace sluice::test {

/// Options with which a resolver knows only these servers, and reads none of the system's files.
dns_options asking_only(const std::vector<address>& servers);

/// The addresses of `host`, with spaces between them, or else the error's message.
std::string found_by(const std::shared_ptr<resolver>& names, event_loop& loop, const std::string& host);

/// Answers over UDP as its script says.
class mock_name_server {
 public:
  struct question {
    std::string name;
    bool is_ipv4;
  };

  enum class code : std::uint8_t { no_error = 0, server_failure = 2, unknown_name = 3 };

  struct reply {
    std::vector<std::string> hosts = {};  ///< Those of the other family are left out.
    std::uint32_t ttl = 3600;
    code status = code::no_error;
  };

  /// Without a reply, the query is dropped.
  using script = std::function<std::optional<reply>(const question&)>;

  explicit mock_name_server(script answer);
  mock_name_server(const mock_name_server&) = delete;
  mock_name_server& operator=(const mock_name_server&) = delete;
  ~mock_name_server();

  const address& local_address() const noexcept { return address_; }

  /// The names in the queries for IPv4 so far.
  std::vector<std::string> asked() const;

 private:
  void serve();

  script answer_;
  descriptor socket_;
  address address_;
  mutable std::mutex mutex_;
  std::vector<std::string> asked_;
  std::jthread thread_;
};

/// A dnsmasq that knows only what its arguments say, and has no server to forward to.
class dnsmasq {
 public:
  static constexpr const char* program = "/usr/sbin/dnsmasq";

  /// Returns once it has its sockets.
  explicit dnsmasq(std::vector<std::string> arguments);
  dnsmasq(const dnsmasq&) = delete;
  dnsmasq& operator=(const dnsmasq&) = delete;
  ~dnsmasq();

  const address& local_address() const noexcept { return address_; }

 private:
  address address_;
  descriptor log_;
  pid_t process_ = 0;
};

}  // namespace sluice::test
