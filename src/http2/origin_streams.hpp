#pragma once

#include <deque>
#include <memory>
#include <string>
#include <unordered_map>

#include "http2/shared_connection.hpp"

namespace sluice::http2::detail {

class origin_streams;

/// What one loop's origins have in common. An origin is here only while it has a connection or a request.
struct loop_origins {
  event_loop& loop;
  std::shared_ptr<http::channel_supplier> pool;
  future<void> supplier_gone;
  std::size_t max_waiters;
  duration longest_wait;
  std::unordered_map<std::string, std::weak_ptr<origin_streams>> by_name = {};
};

/// The requests of one loop to one origin. They share a connection, and wait in order for its streams.
///
/// Without one, the first asks the pool and the others wait, since they may turn out to need no more. If it
/// gets HTTP/1.1, they all ask the pool.
class origin_streams final : public std::enable_shared_from_this<origin_streams> {
 public:
  using demand = http::channel_supplier::demand;

  origin_streams(std::shared_ptr<loop_origins> home, std::string name) noexcept
      : home_(std::move(home)), name_(std::move(name)) {}
  origin_streams(const origin_streams&) = delete;
  origin_streams& operator=(const origin_streams&) = delete;
  ~origin_streams() { home_->by_name.erase(name_); }

  future<loan> acquire(demand wanted);

 private:
  struct waiter {
    promise<loan> served;  ///< With null, it is to ask the pool.
    demand wanted;
    time_point deadline;
  };

  future<loan> ask_pool(demand wanted) const;
  future<loan> acquire_alone(demand wanted);
  void advance();
  void on_answer(result<loan> answer);
  bool adopt(loan place);
  void expire();

  const std::shared_ptr<loop_origins> home_;
  const std::string name_;
  std::shared_ptr<shared_connection> current_;
  std::deque<waiter> waiters_;
  timer alarm_;
  bool is_asking_ = false;
  bool is_advancing_ = false;
};

}  // namespace sluice::http2::detail
