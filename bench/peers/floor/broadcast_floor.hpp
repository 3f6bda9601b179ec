#pragma once

#include <array>
#include <map>

#include "support/poller.hpp"
#include "support/system.hpp"

namespace bench {

/// Passes what one client sends to all the others, with one receive, and one send for each of them.
/// It queues nothing, so a client whose socket is full is dropped.
class broadcast_floor {
 public:
  explicit broadcast_floor(int listener);

  [[noreturn]] void run();

 private:
  void accept();
  void relay(int sender);

  int listener_;
  poller poller_;
  std::map<int, descriptor> clients_;
  std::array<char, 64 * 1024> buffer_{};
};

}  // namespace bench
