#include <algorithm>
#include <concepts>
#include <deque>

#include "load/connection.hpp"
#include "load/datagram_link.hpp"
#include "load/send_times.hpp"
#include "load/workload.hpp"

namespace bench {
namespace {

// A round of slow messages goes on until it has this many.
constexpr std::size_t least_messages = 6;

// More connections at once could overflow the server's backlog, and then wait a second to try again.
constexpr std::size_t most_opening = 1000;

/// `Link` is a `connection` or a `datagram_link`, and `open` makes its socket.
template <class Link>
class pipeline_workload final : public workload {
 public:
  pipeline_workload(const workload_options& options, descriptor (*open)(const endpoint&))
      : options_(options), open_(open) {
    while (clients_.size() < options.connections) {
      const std::size_t first = clients_.size();
      const std::size_t end = std::min(first + most_opening, options.connections);
      for (std::size_t key = first; key < end; ++key) clients_.push_back({open_link(key), {}});
      // One window of replies proves that the server has accepted these connections and set them up.
      latencies unmeasured;
      exchange(first, clock::now(), 0, unmeasured);
    }
  }

  void run(clock::duration duration, latencies& results) override {
    exchange(0, clock::now() + duration, least_messages, results);
  }

 private:
  struct client {
    Link link;
    send_times times;
  };

  /// Keeps the clients from `first` on busy, until the deadline has passed and `least` requests are made.
  void exchange(std::size_t first, clock::time_point deadline, std::size_t least, latencies& results) {
    for (std::size_t key = first; key < clients_.size(); ++key)
      request(clients_[key], options_.depth, clock::now());

    std::size_t in_flight = (clients_.size() - first) * options_.depth;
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
        if (now < deadline || results.messages() + in_flight < least + replies) {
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
  const auto open = options.connections > most_opening ? connect_until_reset : connect_to;
  return std::make_unique<pipeline_workload<connection>>(options, open);
}

std::unique_ptr<workload> make_datagram_workload(const workload_options& options) {
  return std::make_unique<pipeline_workload<datagram_link>>(options, udp_socket_to);
}

}  // namespace bench
