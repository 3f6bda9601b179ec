#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include <sluice/sluice.hpp>

namespace bench {

/// One case: `depth` messages of `size` bytes are in flight on each connection.
struct shape {
  std::size_t lanes() const noexcept { return connections * depth; }
  std::string payload() const;

  sluice::loop_group& loops;
  std::string port;
  std::size_t connections = 1;
  std::size_t depth = 1;
  std::size_t size = 0;
};

/// The count of one round, in which each lane sends its next message when it has the reply to the last.
class tally {
 public:
  /// For any thread. Each lane ends with its next reply.
  void stop() noexcept { goes_on_.store(false, std::memory_order_relaxed); }
  sluice::future<std::size_t> total() const { return total_.get_future(); }

  void open_lanes(std::size_t count) noexcept { lanes_ += count; }

  /// Returns whether the lane goes on.
  bool count(bool is_right) {
    if (!is_right) total_.set_error(sluice::error(sluice::errc::malformed, "check a reply"));
    ++messages_;
    if (goes_on_.load(std::memory_order_relaxed)) return true;
    if (--lanes_ == 0) total_.set_value(messages_);
    return false;
  }

  void fail(const sluice::error& cause) { total_.set_error(cause); }

 private:
  std::atomic<bool> goes_on_ = true;
  std::size_t lanes_ = 0;
  std::size_t messages_ = 0;
  sluice::promise<std::size_t> total_;
};

/// Starts the lanes of a round, from a thread that is no loop.
using work = std::function<void(tally&)>;

/// A lane that listens to the future of `ask()`, and checks its value with `is_right`.
template <class Ask, class Check>
struct asking {
  void by_listeners(tally& round) const {
    ask().on_complete([this, &round](const auto& reply) {
      if (!reply) return round.fail(reply.error());
      if (round.count(is_right(*reply))) by_listeners(round);
    });
  }

  sluice::task<> by_coroutine(tally& round) const {
    try {
      for (bool goes_on = true; goes_on;) {
        const auto reply = co_await ask();
        goes_on = round.count(is_right(reply));
      }
    } catch (const sluice::error& cause) {
      round.fail(cause);
    }
  }

  Ask ask;
  Check is_right;
};

enum class style : bool { listeners, coroutines };

/// Runs `depth` lanes of each of `all` on the loop.
template <class Asking>
work in_lanes(style how, sluice::loop_group& loops, std::size_t depth, std::vector<Asking> all) {
  return [how, &loops, depth, all = std::move(all)](tally& round) {
    round.open_lanes(depth * all.size());
    loops.execute([&] {
      for (const Asking& each : all) {
        for (std::size_t lane = 0; lane < depth; ++lane) {
          how == style::listeners ? each.by_listeners(round)
                                  : (void)sluice::spawn(loops, each.by_coroutine(round));
        }
      }
    });
  };
}

/// Runs all lanes with one `ask`.
template <class Ask, class Check>
work in_lanes(style how, const shape& given, Ask ask, Check is_right) {
  return in_lanes(how, given.loops, given.lanes(),
                  std::vector{asking<Ask, Check>{std::move(ask), std::move(is_right)}});
}

/// A last handler that answers each reply with the next message. `Protocol` makes and checks them.
template <class Protocol>
class lanes_of_channel final : public sluice::reader<typename Protocol::message> {
 public:
  explicit lanes_of_channel(Protocol protocol) : protocol_(std::move(protocol)) {}

  static work of_all(std::vector<sluice::channel> channels, const shape& given) {
    return [channels = std::move(channels), depth = given.depth, &loops = given.loops](tally& round) {
      round.open_lanes(depth * channels.size());
      loops.execute([&] {
        for (const sluice::channel& each : channels) {
          auto& self = *each.pipeline().template find<lanes_of_channel>();
          self.round_ = &round;
          for (std::size_t lane = 0; lane < depth; ++lane) each.write(self.protocol_.next());
        }
      });
    };
  }

  void on_read(sluice::context& ctx, Protocol::message reply) override {
    if (round_->count(protocol_.is_right(reply))) ctx.write(protocol_.next());
  }

 private:
  Protocol protocol_;
  tally* round_ = nullptr;
};

// Against a server that sends back what it reads.
work lines(const shape& given);
work calls(const shape& given, style how);
work calls_from_thread(const shape& given);
work pooled_calls(const shape& given);
work connects(const shape& given);

// Against the `http` example, and `redis_echo`.
work http_requests(const shape& given, const std::string& scheme);
work http2_requests(const shape& given);
work websocket_messages(const shape& given);
work redis_calls(const shape& given);

// With no server.
work promises(const shape& given, style how);
work steps(const shape& given);
work submits(const shape& given);
work spawns(const shape& given);

}  // namespace bench
