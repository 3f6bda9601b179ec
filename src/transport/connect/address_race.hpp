#pragma once

#include <array>
#include <deque>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "transport/connect/connect_attempt.hpp"
#include "transport/names/finding.hpp"

namespace sluice::detail {

/// Looks a name up and tries its addresses as RFC 8305 says. It is for the loop's thread, and dropping it
/// gives up.
class address_race final : private connect_attempt::listener {
 public:
  /// `told` gets the winner, once the losers are closed, or else one failure without an attempt. It must not
  /// drop the race in that call.
  address_race(loop_core& loop, const connect_request& request, connect_attempt::listener& told);
  address_race(const address_race&) = delete;
  address_race& operator=(const address_race&) = delete;
  virtual ~address_race() { stop(nullptr); }

  /// Says what has failed, and what is still silent.
  error timeout_error() const;

 private:
  struct family_queue {
    std::optional<future<resolver::addresses>> lookup;  ///< Until it has answered.
    subscription waits;
    std::deque<address> untried;
  };

  void look_up(family_queue& queue, address::family family);
  void on_answer(family_queue& queue, const result<resolver::addresses>& answer);
  std::optional<address> take_next();
  void try_next();
  void stop(const connect_attempt* winner);

  void on_connected(connect_attempt& attempt) override;
  void on_failed(const connect_attempt* attempt, const error& cause) override;

  bool is_looking_up() const noexcept { return queues_[0].lookup || queues_[1].lookup; }
  error total_failure() const;
  std::string account() const;

  loop_core& loop_;
  const connect_request& request_;
  connect_attempt::listener& told_;
  std::array<family_queue, 2> queues_;  // The preferred family, and the other.
  std::size_t turn_ = 0;
  std::list<connect_attempt> attempts_;
  timer next_attempt_;
  lookup_failure lookup_failure_;
  std::vector<error> failures_;
};

}  // namespace sluice::detail
