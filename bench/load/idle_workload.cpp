#include <utility>
#include <vector>

#include "load/connection.hpp"
#include "load/workload.hpp"

namespace bench {
namespace {

class idle_workload final : public workload {
 public:
  // The first connection pays for whatever the server sets up only once, so it is not measured.
  explicit idle_workload(workload_options options) : options_(std::move(options)) { open_one(); }

  void run(clock::duration /*duration*/, latencies& results) override {
    for (std::size_t opened = 0; opened < options_.connections; ++opened) {
      const auto started = clock::now();
      open_one();
      results.record(clock::now() - started, 1);
    }
  }

 private:
  void open_one() {
    connection& newest =
        held_.emplace_back(connect_until_reset(options_.server), options_.converse(), events_, held_.size());

    newest.request(1);
    while (newest.in_flight() > 0) {
      for (const epoll_event& event : next_events(events_)) held_[event.data.u64].handle(event);
    }
  }

  workload_options options_;
  poller events_;
  std::vector<connection> held_;
};

}  // namespace

std::unique_ptr<workload> make_idle_workload(const workload_options& options) {
  return std::make_unique<idle_workload>(options);
}

}  // namespace bench
