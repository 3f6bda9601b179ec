#pragma once

#include <string_view>

namespace bench {

/// What a floor does between its one receive and its one send. A client that breaks the protocol is thrown,
/// since the figures would then mean nothing.
class responder {
 public:
  virtual ~responder() = default;

  /// What to send in return for `received`. It stays valid until the next call.
  virtual std::string_view answer(int socket, std::string_view received) = 0;

  /// The socket has been closed.
  virtual void forget(int /*socket*/) {}
};

class echo_responder final : public responder {
 public:
  std::string_view answer(int /*socket*/, std::string_view received) override { return received; }
};

}  // namespace bench
