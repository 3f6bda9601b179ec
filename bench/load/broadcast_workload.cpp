#include <algorithm>
#include <stdexcept>
#include <vector>

#include "load/connection.hpp"
#include "load/workload.hpp"

namespace bench {
namespace {

// TCP acknowledges a connection's first 16 segments at once, inside the server's send. A short round would
// measure little else, and a long-lived client does not cost that.
constexpr int settling_broadcasts = 16;

class broadcast_workload final : public workload {
 public:
  explicit broadcast_workload(const workload_options& options)
      : depth_(options.depth), listeners_(options.connections) {
    // A server accepts in order, so the sender comes last: all the others have joined before it is heard.
    for (std::size_t key = 0; key <= listeners_; ++key) {
      const protocol same_start = key < listeners_ ? options.listen : options.converse;
      members_.emplace_back(connect_until_reset(options.server), same_start(), events_, key);
    }
    while (std::ranges::any_of(members_, &connection::is_opening)) {
      for (const epoll_event& event : next_events(events_)) members_[event.data.u64].handle(event);
    }
    latencies unmeasured;
    for (int i = 0; i < settling_broadcasts; ++i) broadcast(1, unmeasured);
    broadcast(depth_, unmeasured);
  }

  void run(clock::duration duration, latencies& results) override {
    const auto deadline = clock::now() + duration;
    while (clock::now() < deadline) broadcast(depth_, results);
  }

 private:
  void broadcast(std::size_t count, latencies& results) {
    for (std::size_t key = 0; key < listeners_; ++key) members_[key].expect(count);
    const auto sent = clock::now();
    members_.back().request(count);

    std::size_t undelivered = listeners_ * count;
    while (undelivered > 0) {
      for (const epoll_event& event : next_events(events_)) {
        const std::size_t key = event.data.u64;
        const std::size_t delivered = members_[key].handle(event);
        if (delivered == 0) continue;
        if (key == listeners_) throw std::runtime_error("the server sent a message back to its sender");
        results.record(clock::now() - sent, delivered);
        undelivered -= delivered;
      }
    }
  }

  std::size_t depth_;
  std::size_t listeners_;
  poller events_;
  std::vector<connection> members_;  // The listeners, and then the sender.
};

}  // namespace

std::unique_ptr<workload> make_broadcast_workload(const workload_options& options) {
  return std::make_unique<broadcast_workload>(options);
}

}  // namespace bench
