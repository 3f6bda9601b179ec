#pragma once

#include <cstddef>
#include <utility>

namespace broker {

struct limits {
  std::size_t packet = 1 << 20;

  /// All retained messages together. One beyond this is delivered but not kept.
  std::size_t retained = 8 << 20;

  /// A client that is behind by this much misses messages at QoS 0.
  std::size_t backlog_for_qos_0 = 16 << 20;

  /// A message at QoS 1 for a client that is behind by this much ends its session.
  std::size_t backlog = 32 << 20;

  /// All that the sessions of one loop keep, with the retained messages. Past it, the largest sessions end.
  std::size_t memory = 256 << 20;

  /// Of one session, and of those in one request that ask for retained messages.
  std::size_t subscriptions = 1024;

  /// With this many sessions on a loop that have no client, no new one there may outlast its connection.
  std::size_t absent_clients = 10'000;
};

/// Memory that counts towards a sum for as long as this object lives.
class charge {
 public:
  explicit charge(std::size_t& sum, std::size_t size = 0) : sum_(sum) { add(size); }
  charge(const charge&) = delete;
  charge& operator=(const charge&) = delete;
  ~charge() { sum_ -= size_; }

  std::size_t size() const { return size_; }

  void add(std::size_t more) { set(size_ + more); }
  void remove(std::size_t less) { set(size_ - less); }
  void set(std::size_t size) { sum_ += size - std::exchange(size_, size); }

 private:
  std::size_t& sum_;
  std::size_t size_ = 0;
};

}  // namespace broker
