#include <vector>

#include "load/connection.hpp"
#include "load/workload.hpp"

namespace bench {
namespace {

class trickle_workload final : public workload {
 public:
  explicit trickle_workload(const workload_options& options) {
    for (std::size_t key = 0; key < options.connections; ++key) {
      links_.emplace_back(connect_to(options.server), options.converse(), events_, key);
    }
    latencies unmeasured;
    exchange(unmeasured);
    for (connection& link : links_) link.send_in_pieces(options.piece);
  }

  void run(clock::duration duration, latencies& results) override {
    const auto deadline = clock::now() + duration;
    while (clock::now() < deadline) exchange(results);
  }

 private:
  // While the others have their turns, the server has time to read a connection's piece by itself.
  void exchange(latencies& results) {
    const auto started = clock::now();
    for (connection& link : links_) link.request(1);
    for (std::size_t awaited = links_.size(); awaited > 0;) {
      const bool has_more = send_a_piece_on_each();
      for (const epoll_event& event : has_more ? events_.spin({}, false) : next_events(events_)) {
        const std::size_t replies = links_[event.data.u64].handle(event);
        results.record(clock::now() - started, replies);
        awaited -= replies;
      }
    }
  }

  bool send_a_piece_on_each() {
    bool has_more = false;
    for (connection& link : links_) {
      link.send_due();
      has_more = has_more || link.has_unsent();
    }
    return has_more;
  }

  poller events_;
  std::vector<connection> links_;
};

}  // namespace

std::unique_ptr<workload> make_trickle_workload(const workload_options& options) {
  return std::make_unique<trickle_workload>(options);
}

}  // namespace bench
