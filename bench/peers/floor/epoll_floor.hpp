#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "peers/floor/responder.hpp"
#include "support/poller.hpp"

namespace bench {

/// Answers with one receive and one send for an event, through one buffer that stays in the cache.
/// It keeps nothing for a connection unless that connection's socket is full.
class epoll_floor {
 public:
  epoll_floor(int listener, responder& answers);

  [[noreturn]] void run();

 private:
  void accept();
  void answer(int socket, std::uint32_t events);
  void resume(int socket);
  bool send(int socket, std::string_view bytes);
  void close(int socket);

  int listener_;
  responder& responder_;
  poller poller_;
  std::vector<char> buffer_;
  std::unordered_map<int, std::string> unsent_;
};

}  // namespace bench
