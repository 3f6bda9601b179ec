#pragma once

#include <nghttp2/nghttp2.h>

#include <ctime>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "peers/floor/responder.hpp"

namespace bench {

/// Answers every request as the `http` example answers GET /plaintext, and has no routes. What this adds to
/// the floor is libnghttp2's share of a message.
class http2_responder final : public responder {
 public:
  std::string_view answer(int socket, std::string_view received) override;
  void forget(int socket) override { sessions_.erase(socket); }

 private:
  using session = std::unique_ptr<nghttp2_session, decltype(&nghttp2_session_del)>;

  session start_session();
  int respond(nghttp2_session* client, const nghttp2_frame& frame) const;
  void update_date();

  std::unordered_map<int, session> sessions_;
  std::string output_;
  std::time_t second_ = 0;
  std::string date_;
};

}  // namespace bench
