#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include <sluice/transport/dns_resolver.hpp>

namespace sluice::detail {

/// What a server has said about one name in one family.
struct dns_answer {
  resolver::addresses found = {};  ///< With port 0.
  duration ttl = duration::max();
  bool name_exists = true;
};

/// A c-ares channel that a loop drives, for that loop's thread. Each look-up has its own, and with it a
/// source port of its own, which makes answers harder to forge.
class ares_session {
 public:
  /// `doing` starts the messages of its errors. Throws if c-ares cannot be set up.
  ares_session(event_loop& loop, const dns_options& options, std::string doing);
  ares_session(const ares_session&) = delete;
  ares_session& operator=(const ares_session&) = delete;
  ~ares_session();

  /// `full_name` ends with a dot. The future is completed from inside c-ares, so listen to it on the loop.
  future<dns_answer> ask(const std::string& full_name, address::family family);

 private:
  struct library;

  void watch(int socket, readiness interest);
  void process(int socket, readiness ready);
  void set_timer();
  error failure_of(int status) const;

  event_loop& loop_;
  const std::string doing_;
  std::map<int, descriptor_watch> watches_;
  timer retry_;
  std::optional<error> local_trouble_;  // c-ares would blame the servers for it.
  std::unique_ptr<library> library_;    // Last, because its end calls back.
};

}  // namespace sluice::detail
