#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "support/tls.hpp"

namespace bench {

/// Echoes each record through SSL_read and SSL_write. What this adds to the floor is OpenSSL's share of a
/// message. A client that breaks the protocol is thrown, since the figures would then mean nothing.
class tls_echo {
 public:
  tls_echo(const std::string& certificate_file, const std::string& key_file)
      : context_(certificate_file, key_file) {}

  /// What to send in return for `received`. It stays valid until the next call.
  std::string_view answer(int socket, std::string_view received) {
    tls_session& session = sessions_.try_emplace(socket, context_).first->second;
    output_.clear();
    while (!received.empty()) session.write(session.read(received, output_), output_);
    if (session.is_closed_by_peer()) session.close(output_);
    return output_;
  }

  void forget(int socket) { sessions_.erase(socket); }

 private:
  tls_context context_;
  std::unordered_map<int, tls_session> sessions_;
  std::string output_;
};

}  // namespace bench
