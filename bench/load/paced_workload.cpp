#include <algorithm>
#include <deque>
#include <optional>

#include "load/connection.hpp"
#include "load/send_times.hpp"
#include "load/workload.hpp"

namespace bench {
namespace {

/// Echoes as much as it can, in steps so short that the load stays on time for its small messages.
class bulk_transfer {
 public:
  explicit bulk_transfer(const workload_options& options)
      : link_(connect_to(options.server), options.bulk(), unwatched_, 0) {
    link_.send_in_pieces(2 * bulk_message_size);  // A message, with any framing.
  }

  /// Returns the bytes of the messages that have come back.
  std::size_t step() {
    if (!link_.has_unsent() && link_.in_flight() < most_in_flight) link_.request(1);
    return link_.step() * bulk_message_size;
  }

  void finish() {
    while (link_.in_flight() > 0) link_.step();
  }

 private:
  static constexpr std::size_t most_in_flight = 64;

  poller unwatched_;
  connection link_;
};

class paced_workload final : public workload {
 public:
  explicit paced_workload(const workload_options& options)
      : burst_size_(options.depth),
        interval_(std::chrono::duration<double>(static_cast<double>(options.depth) /
                                                static_cast<double>(options.rate))) {
    for (std::size_t key = 0; key < options.connections; ++key) {
      clients_.push_back({{connect_to(options.server), options.converse(), events_, key}, {}});
      clients_.back().times.sent(1, clock::now());
      request(clients_.back(), 1);
    }
    latencies unmeasured;
    await_replies(unmeasured);
    if (!options.bulk) return;
    bulk_.emplace(options).step();
    bulk_->finish();
  }

  void run(clock::duration duration, latencies& results) override {
    lateness_ = {};
    std::size_t bulk_bytes = 0;
    const std::size_t bursts = bursts_due_after(duration);
    started_ = clock::now();
    for (std::size_t sent = 0; sent < bursts;) {
      sent = send_due(sent, bursts);
      for (const epoll_event& event : events_.spin({}, false)) {
        take_replies(event, results);
        sent = send_due(sent, bursts);
      }
      if (bulk_) bulk_bytes += bulk_->step();
    }
    await_replies(results);
    if (bulk_) bulk_->finish();
    bulk_bytes_per_second_ =
        static_cast<double>(bulk_bytes) / std::chrono::duration<double>(duration).count();
  }

  void describe(std::ostream& json, const latencies& results) const override {
    json << R"(, "latencies": )" << results << R"(, "lateness": )" << lateness_;
    json << R"(, "bulk_bytes_per_second": )" << bulk_bytes_per_second_;
  }

 private:
  struct client {
    connection link;
    send_times times;
  };

  std::size_t bursts_due_after(clock::duration elapsed) const {
    return static_cast<std::size_t>(elapsed / interval_) + 1;
  }

  /// Returns how many bursts have now been sent. All that is due on a connection goes in one send, so that a
  /// load which has fallen behind catches up.
  std::size_t send_due(std::size_t sent, std::size_t bursts) {
    const std::size_t due = std::min(bursts, bursts_due_after(clock::now() - started_));
    for (std::size_t first = sent; first < std::min(due, sent + clients_.size()); ++first) {
      client& sender = clients_[first % clients_.size()];
      const auto now = clock::now();
      std::size_t count = 0;
      for (std::size_t burst = first; burst < due; burst += clients_.size(), count += burst_size_) {
        const auto offset = std::chrono::duration_cast<clock::duration>(interval_ * burst);
        sender.times.sent(burst_size_, started_ + offset);
        lateness_.record(now - (started_ + offset), burst_size_);
      }
      request(sender, count);
    }
    return due;
  }

  void request(client& sender, std::size_t count) {
    sender.link.request(count);
    in_flight_ += count;
  }

  void take_replies(const epoll_event& event, latencies& results) {
    client& ready = clients_[event.data.u64];
    const std::size_t replies = ready.link.handle(event);
    ready.times.answered(replies, clock::now(), results);
    in_flight_ -= replies;
  }

  void await_replies(latencies& results) {
    while (in_flight_ > 0) {
      for (const epoll_event& event : next_events(events_)) take_replies(event, results);
    }
  }

  std::size_t burst_size_;
  std::chrono::duration<double, std::nano> interval_;  // Between bursts.
  poller events_;
  std::deque<client> clients_;
  std::optional<bulk_transfer> bulk_;
  std::size_t in_flight_ = 0;

  clock::time_point started_;
  latencies lateness_;  // How long after they were due the requests went.
  double bulk_bytes_per_second_ = 0;
};

}  // namespace

std::unique_ptr<workload> make_paced_workload(const workload_options& options) {
  return std::make_unique<paced_workload>(options);
}

}  // namespace bench
