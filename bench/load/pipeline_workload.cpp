#include <algorithm>
#include <concepts>
#include <deque>

#include "load/connection.hpp"
#include "load/datagram_link.hpp"
#include "load/workload.hpp"

namespace bench {
namespace {

/// When the requests in flight on one connection were sent.
class send_times {
 public:
  void sent(std::size_t count, clock::time_point now) { batches_.push_back({now, count}); }

  void answered(std::size_t count, clock::time_point now, latencies& results) {
    while (count > 0) {
      batch& oldest = batches_.front();
      const std::size_t share = std::min(count, oldest.count);
      results.record(now - oldest.sent, share);
      count -= share;
      oldest.count -= share;
      if (oldest.count == 0) batches_.pop_front();
    }
  }

 private:
  struct batch {
    clock::time_point sent;
    std::size_t count;
  };

  std::deque<batch> batches_;
};

/// `Link` is a `connection` or a `datagram_link`, and `open` makes its socket.
template <class Link>
class pipeline_workload final : public workload {
 public:
  pipeline_workload(const workload_options& options, descriptor (*open)(const endpoint&))
      : options_(options), open_(open) {
    for (std::size_t key = 0; key < options.connections; ++key) clients_.push_back({open_link(key), {}});
    // One window of replies proves that the server has accepted every connection and set it up.
    latencies unmeasured;
    exchange_until(clock::now(), unmeasured);
  }

  void run(clock::duration duration, latencies& results) override { exchange_until(clock::now() + duration, results); }

 private:
  struct client {
    Link link;
    send_times times;
  };

  void exchange_until(clock::time_point deadline, latencies& results) {
    for (client& each : clients_) request(each, options_.depth, clock::now());

    std::size_t in_flight = clients_.size() * options_.depth;
    while (in_flight > 0) {
      for (const epoll_event& event : next_events(events_, options_.shares_core)) {
        client& ready = clients_[event.data.u64];
        const std::size_t replies = ready.link.handle(event);
        if constexpr (std::same_as<Link, connection>) {
          if (ready.link.is_spent()) reconnect(event.data.u64);
        }
        if (replies == 0) continue;

        const auto now = clock::now();
        ready.times.answered(replies, now, results);
        if (now < deadline) {
          request(ready, replies, now);
        } else {
          in_flight -= replies;
        }
      }
    }
  }

  Link open_link(std::size_t key) { return Link(open_(options_.server), options_.converse(), events_, key); }

  void reconnect(std::size_t key) {
    Link& link = clients_[key].link;
    const std::size_t unanswered = link.in_flight();
    link = open_link(key);
    link.request(unanswered);
  }

  static void request(client& sender, std::size_t count, clock::time_point now) {
    sender.times.sent(count, now);
    sender.link.request(count);
  }

  workload_options options_;
  descriptor (*open_)(const endpoint&);
  poller events_;
  std::deque<client> clients_;
};

}  // namespace

std::unique_ptr<workload> make_pipeline_workload(const workload_options& options) {
  return std::make_unique<pipeline_workload<connection>>(options, connect_to);
}

std::unique_ptr<workload> make_datagram_workload(const workload_options& options) {
  return std::make_unique<pipeline_workload<datagram_link>>(options, udp_socket_to);
}

}  // namespace bench
