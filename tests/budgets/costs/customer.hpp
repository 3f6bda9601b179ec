#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "budgets/costs/services.hpp"
#include "support/peer.hpp"
#include "support/tls_peer.hpp"

namespace sluice::test {

/// The client of a service, which must outlive it. It never waits, so a test can run the server in between.
class customer {
 public:
  customer(const service& used, const address& server);

  /// Queues the service's next requests.
  void ask(unsigned count);

  /// Queues any text, which calls for that many replies.
  void say(std::string_view text, unsigned replies);

  /// Reads what has come, and sends a piece of what is queued. Returns whether all is sent and answered.
  /// Throws if the server has closed.
  bool advance();

 private:
  void receive();
  void count_replies(std::string_view text);

  const service* used_;
  peer socket_;
  std::optional<tls_peer> tls_;
  std::string queued_;
  std::string unsent_;
  std::string unsearched_;
  unsigned asked_ = 0;
  std::ptrdiff_t awaited_ = 0;
};

}  // namespace sluice::test
