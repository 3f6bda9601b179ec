#pragma once

// A client and servers in the simulator, where the test itself speaks for each server.

#include <gmock/gmock.h>

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include <sluice/bootstrap/server_bootstrap.hpp>
#include <sluice/http/client.hpp>
#include <sluice/testing/simulation.hpp>
#include <sluice/tls.hpp>

namespace sluice::test {

using namespace std::chrono_literals;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

/// A response with that body. Each of the `fields` ends with CRLF.
inline std::string answer(std::string_view body, std::string_view fields = {}, int status = 200) {
  return "HTTP/1.1 " + std::to_string(status) + " Reason\r\n" + std::string(fields) +
         "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n" + std::string(body);
}

/// The server's end of a connection.
class far_end final : public reader<bytes> {
 public:
  explicit far_end(testing::simulation& sim) : sim_(sim) {}

  /// These three give less if the connection ends first.
  std::string read(std::size_t count) {
    sim_.run_until([&] { return input.size() >= count || has_ended; });
    std::string taken = input.substr(0, count);
    input.erase(0, count);
    return taken;
  }
  std::string read_through(std::string_view last) {
    sim_.run_until([&] { return input.contains(last) || has_ended; });
    return read(input.contains(last) ? input.find(last) + last.size() : input.size());
  }
  std::string head() { return read_through("\r\n\r\n"); }

  void send(std::string_view text) const { link.write(text); }

  /// Reads a head, sends `text`, and returns the head.
  std::string reply(std::string_view text) {
    std::string asked = head();
    send(text);
    return asked;
  }

  /// Whether the client ends the connection well before any of its timeouts would.
  bool is_given_up() {
    return sim_.run_until([&] { return has_ended; }, 20s);
  }

  void on_added(context& ctx) override { link = ctx.channel(); }
  void on_read(context& ctx, bytes piece) override {
    is_dead ? ctx.abort() : (void)input.append(piece.view());
  }
  void on_error(context& ctx, const error& failure) override { ctx.fail(failure); }
  void on_removed(context& /*ctx*/) override { has_ended = true; }

  channel link;
  std::string input;
  bool has_ended = false;
  bool is_dead = false;  ///< It answers any byte with a reset, as a host that has restarted does.
  bool is_mute = false;  ///< Nothing more is sent, not even close_notify.

 private:
  testing::simulation& sim_;
};

class scripted_server {
 public:
  scripted_server(testing::simulation& sim, loop_group& loops, std::string_view where,
                  const std::optional<tls::server_context>& secure = {})
      : sim_(sim) {
    const auto build = [&sim, secure, accepted = accepted_](pipeline& handlers) {
      const auto end = accepted->emplace_back(std::make_shared<far_end>(sim));
      if (secure) handlers.add(muffler(*end)).add(tls::codec(*secure));
      handlers.add(end);
    };
    server_bootstrap(loops).pipeline(build).bind(where).get();
  }

  /// The next connection.
  far_end& accept() {
    sim_.run_until([&] { return accepted_->size() > taken_; });
    return *accepted_->at(taken_++);
  }

  std::size_t connections() const { return accepted_->size(); }

 private:
  struct muffler final : writer<chain> {
    explicit muffler(const far_end& of) : end(&of) {}
    void on_write(context& ctx, chain data) override {
      if (!end->is_mute) ctx.write(std::move(data));
    }
    const far_end* end;
  };

  using ends = std::deque<std::shared_ptr<far_end>>;

  testing::simulation& sim_;
  std::shared_ptr<ends> accepted_ = std::make_shared<ends>();
  std::size_t taken_ = 0;
};

/// Where a stage's server is.
inline constexpr const char* home_url = "http://10.0.0.1/";

struct stage {
  explicit stage(testing::simulation& running) : sim(running) {}

  /// Makes a request, so that the connection which it returns is idle in the pool of `with`.
  far_end& warm_up(const http::client& with) {
    const future<http::response> first = with.get(home_url);
    far_end& end = server.accept();
    end.reply(answer("warm"));
    first.get();
    return end;
  }

  testing::simulation& sim;
  loop_group loops;
  scripted_server server{sim, loops, "10.0.0.1:80"};
  http::client web{loops};
};

inline void play(const testing::simulation_options& options, const std::function<void(stage&)>& scene) {
  testing::simulate(options, [&](testing::simulation& sim) {
    stage fresh(sim);
    scene(fresh);
    sim.check(!::testing::Test::HasFailure(), "the expectations are met");
  });
}

/// With split reads, short writes, small buffers, delays and stalls.
inline void on_a_rough_network(const std::function<void(stage&)>& scene) {
  play({.seeds = 4, .faults = testing::faults::harmless()}, scene);
}

/// For scenes that move much data or look at the clock.
inline void on_a_calm_network(const std::function<void(stage&)>& scene) {
  play({.seeds = 1, .faults = testing::faults::none()}, scene);
}

template <class T>
error failure_of(const future<T>& pending) {
  return pending.wait() ? error(std::error_code(), "it succeeded") : pending.wait().error();
}

inline std::string body_of(const future<http::response>& pending) { return pending.get().body.to_string(); }

/// A source with the same bytes in pieces of that size.
inline source in_pieces(std::string text, std::size_t size) {
  return source([rest = bytes::wrap(std::move(text)), size](std::size_t /*most*/) mutable {
    return rest.take(std::min(size, rest.size()));
  });
}

inline constexpr std::string_view chunked_head = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";

/// More than the client and the sockets together hold.
inline constexpr std::size_t huge = std::size_t{12} << 20;

/// Adds to `taken` how much of it has been read.
inline source counted_source(std::size_t size, const std::shared_ptr<std::size_t>& taken) {
  return source([size, taken](std::size_t most) {
    const std::size_t count = std::min(most, size - *taken);
    *taken += count;
    return bytes::wrap(std::string(count, 'x'));
  });
}

}  // namespace sluice::test
