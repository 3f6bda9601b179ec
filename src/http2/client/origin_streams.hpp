#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "http2/client/shared_connection.hpp"

namespace sluice::http2::detail {

class origin_streams;

struct waiting_bounds {
  std::size_t max_waiters;

  /// So many more may wait for the server's first word, after which they may all be served.
  std::size_t most_at_once;
  duration longest_wait;
};

/// What one loop's origins have in common.
struct loop_origins {
  event_loop& loop;
  std::shared_ptr<http::channel_supplier> pool;
  future<void> supplier_gone;
  waiting_bounds bounds;

  /// An origin is here only while it has a shared connection or a request that waits.
  std::unordered_map<std::string, std::weak_ptr<origin_streams>> by_name = {};

  /// Those whose last connection spoke HTTP/1.1. It is only a hint, and is emptied when it is full.
  std::unordered_set<std::string> unshared = {};
};

/// The requests of one loop to one origin. They share a connection, and wait in order for its streams.
///
/// Without one, they ask the pool for just one, since they may turn out to need no more. If that speaks
/// HTTP/1.1, each asks the pool by itself.
class origin_streams final : public std::enable_shared_from_this<origin_streams> {
 public:
  using demand = http::channel_supplier::demand;

  origin_streams(std::shared_ptr<loop_origins> home, const http::url& destination)
      : home_(std::move(home)), destination_(destination), name_(destination.origin()) {}
  origin_streams(const origin_streams&) = delete;
  origin_streams& operator=(const origin_streams&) = delete;
  ~origin_streams();

  future<loan> acquire(demand wanted);

 private:
  struct waiter {
    promise<loan> served;  ///< With null, it is to ask the pool.
    demand wanted;
    time_point deadline;

    /// Whether it was there when the pool was asked, and so has had the whole time of that connect.
    bool shares_ask = false;
  };

  bool is_full();
  future<loan> wait(demand wanted);
  future<loan> acquire_alone(demand wanted);

  void advance();
  promise<loan> take_first();
  void ask_pool();
  void on_answer(const future<loan>& answer);
  bool adopt(loan& place);
  void expire();

  const std::shared_ptr<loop_origins> home_;
  const http::url destination_;
  const std::string name_;
  std::shared_ptr<shared_connection> current_;
  std::deque<waiter> waiters_;
  timer alarm_;
  std::optional<future<loan>> asked_;
  subscription answer_comes_;
};

}  // namespace sluice::http2::detail
