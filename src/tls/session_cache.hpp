#pragma once

#include <list>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "tls/openssl.hpp"

namespace sluice::tls::detail {

/// A client's sessions, for the servers that it has used last. Any thread may use it.
class session_cache {
 public:
  explicit session_cache(std::size_t most_servers) : most_servers_(most_servers) {}

  void keep(const std::string& server, const SSL_SESSION& session);

  /// Null if there is none.
  owned<SSL_SESSION> take(const std::string& server);

 private:
  struct entry {
    std::string server;
    std::vector<owned<SSL_SESSION>> sessions = {};  // The newest last.
  };

  std::size_t most_servers_;
  std::mutex mutex_;
  std::list<entry> by_age_;
  std::unordered_map<std::string_view, std::list<entry>::iterator> by_server_;
};

}  // namespace sluice::tls::detail
