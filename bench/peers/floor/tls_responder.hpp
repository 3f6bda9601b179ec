#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "peers/floor/responder.hpp"
#include "support/tls.hpp"

namespace bench {

/// Answers each record through SSL_read, `inner` and SSL_write. What this adds to the floor is OpenSSL's
/// share of a message.
class tls_responder final : public responder {
 public:
  tls_responder(const tls_context& server, responder& inner) : context_(server), inner_(inner) {}

  std::string_view answer(int socket, std::string_view received) override {
    tls_session& session = sessions_.try_emplace(socket, context_).first->second;
    output_.clear();
    while (!received.empty()) {
      const std::string_view data = session.read(received, output_);
      if (!data.empty()) session.write(inner_.answer(socket, data), output_);
    }
    if (session.is_closed_by_peer()) session.close(output_);
    return output_;
  }

  void forget(int socket) override {
    sessions_.erase(socket);
    inner_.forget(socket);
  }

 private:
  const tls_context& context_;
  responder& inner_;
  std::unordered_map<int, tls_session> sessions_;
  std::string output_;
};

}  // namespace bench
