#pragma once

// A client in the simulator, and servers for it: one for which the test speaks frame by frame, and our own.

#include <sluice/http2.hpp>

#include "http/client_stage.hpp"
#include "support/test_pki.hpp"

namespace sluice::test::http2_client {

using http2::reset_code;
using page = future<http::response>;

enum class kind : std::uint8_t {
  data = 0,
  headers = 1,
  reset = 3,
  settings = 4,
  ping = 6,
  goaway = 7,
  window = 8
};

inline constexpr std::uint8_t end_stream = 1;
inline constexpr std::uint8_t acknowledges = 1;

/// Far shorter than any timeout, and far longer than anything takes to cross the network.
inline constexpr duration a_while = 10s;

struct frame {
  kind type;
  std::uint8_t flags = 0;
  std::uint32_t stream = 0;
  std::string payload = {};
};

inline std::string big_endian(std::uint64_t value, std::size_t width = 4) {
  return buffer().write_unsigned(value, width).to_string();
}
inline std::string big_endian(reset_code code) { return big_endian(std::to_underlying(code)); }

/// The server's end of a connection.
class framed_end {
 public:
  framed_end(testing::simulation& sim, far_end& connection) : wire(connection), sim_(sim) {}

  /// The oldest frame of that kind which has not been taken. Throws if the connection ends first.
  frame next(kind wanted) {
    while (!has(wanted)) {
      sim_.run_until([&, seen = wire.input.size()] { return wire.input.size() != seen || wire.has_ended; });
      if (wire.has_ended && !has(wanted)) throw std::runtime_error("the client has ended the connection");
    }
    const auto found = std::ranges::find(frames_, wanted, &frame::type);
    frame taken = std::move(*found);
    frames_.erase(found);
    return taken;
  }

  /// Whether one comes within `a_while`.
  bool gets(kind wanted) {
    sim_.sleep_for(a_while);
    return has(wanted);
  }

  /// The stream of the next request.
  std::uint32_t request() { return next(kind::headers).stream; }

  void send(const frame& out) const {
    wire.send(big_endian(out.payload.size(), 3) + static_cast<char>(out.type) + static_cast<char>(out.flags) +
              big_endian(out.stream) + out.payload);
  }

  void set_limit(std::uint32_t streams) const { set(3, streams); }
  void set_window(std::uint32_t size) const { set(4, size); }

  /// Names and values are short.
  void fields(std::uint32_t stream, std::initializer_list<http::field> all, std::uint8_t flags = 0) const {
    constexpr std::uint8_t end_headers = 4;
    std::string block;
    for (const auto& [name, value] : all) {
      block.append(big_endian(name.size(), 2)).append(name).append(big_endian(value.size(), 1)).append(value);
    }
    send({kind::headers, static_cast<std::uint8_t>(flags | end_headers), stream, block});
  }

  void reply(std::uint32_t stream, std::string body, std::string_view status = "200") const {
    fields(stream, {{":status", status}});
    send({kind::data, end_stream, stream, std::move(body)});
  }

  /// Answers the next request, which has a short body, with that body.
  void echo() {
    (void)request();
    const frame body = next(kind::data);
    reply(body.stream, body.payload);
  }

  void reset(std::uint32_t stream, reset_code code) const {
    send({kind::reset, 0, stream, big_endian(code)});
  }
  void go_away(std::uint32_t last, reset_code code = reset_code::no_error,
               const std::string& why = {}) const {
    send({kind::goaway, 0, 0, big_endian(last) + big_endian(code) + why});
  }

  far_end& wire;

 private:
  void set(std::uint16_t name, std::uint32_t value) const {
    send({kind::settings, 0, 0, big_endian(name, 2) + big_endian(value)});
  }

  bool has(kind wanted) {
    const auto number = [&](std::size_t offset) {
      return bytes::copy_of(wire.input.substr(offset, 4)).read<std::uint32_t>();
    };
    while (wire.input.size() >= 9 && wire.input.size() >= 9 + (number(0) >> 8)) {
      const std::size_t size = number(0) >> 8;
      frames_.push_back({static_cast<kind>(wire.input[3]), static_cast<std::uint8_t>(wire.input[4]),
                         number(5), wire.input.substr(9, size)});
      wire.input.erase(0, 9 + size);
    }
    return std::ranges::count(frames_, wanted, &frame::type) != 0;
  }

  testing::simulation& sim_;
  std::deque<frame> frames_;
};

struct identities {
  static const identities& only() {
    static const identities made;
    return made;
  }

  tls::client_context client(std::vector<std::string> protocols = {}) const {
    return tls::client_context({.trust = authority.certificate, .protocols = std::move(protocols)});
  }
  tls::server_context server() const { return tls::server_context(leaf.certificate, leaf.key); }

  issued authority = make_authority();
  issued leaf = make_leaf(authority, {.names = {"10.0.0.2"}});
};

/// Where `scene::serve` listens. The scripted server is at `home_url`.
inline std::string own_url(std::string_view path = "/") { return "http://10.0.0.2" + std::string(path); }
inline std::string secure_url(std::string_view path = "/") { return "https://10.0.0.2" + std::string(path); }

struct scene {
  explicit scene(testing::simulation& running) : sim(running) {}

  http::client client(http2::connection_options connections = {}, http::client_options options = {}) {
    connections.prior_knowledge = true;
    return http2::make_client(loops, std::move(options), connections);
  }

  /// The scripted server's next connection, which is told that limit of streams.
  framed_end accept(std::uint32_t limit = 100) {
    framed_end end(sim, scripted.accept());
    EXPECT_EQ(end.wire.read(24), "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n");
    end.set_limit(limit);
    end.send({kind::settings, acknowledges});
    return end;
  }

  /// Makes a request, so that the connection which it returns is idle.
  framed_end warm_up(const http::client& with, std::uint32_t limit = 100) {
    const page first = with.get(home_url);
    framed_end end = accept(limit);
    end.reply(end.request(), "warm");
    EXPECT_EQ(body_of(first), "warm");
    return end;
  }

  server serve(pipeline_builder build, bool is_secure = false) {
    const auto secure = is_secure ? std::optional(identities::only().server()) : std::nullopt;
    const auto noting = [this, secure, build = std::move(build)](pipeline& handlers) {
      accepted.push_back(handlers.channel());
      build(secure ? handlers.add(tls::codec(*secure)) : handlers);
    };
    return server_bootstrap(loops).pipeline(noting).bind("10.0.0.2", is_secure ? 443 : 80).get();
  }

  testing::simulation& sim;
  std::vector<channel> accepted;  ///< By `serve`.
  http::router routes;
  loop_group loops;
  scripted_server scripted{sim, loops, "10.0.0.1:80"};
  http::client web = client();
};

inline void run(const testing::simulation_options& options, const std::function<void(scene&)>& body) {
  testing::simulate(options, [&](testing::simulation& sim) {
    scene fresh(sim);
    body(fresh);
    fresh.loops.shutdown({});
    sim.check(!::testing::Test::HasFailure(), "the expectations are met");
  });
}

/// With split reads, short writes and small buffers. Delays would blur the order of what a script sends.
inline void roughly(const std::function<void(scene&)>& body) {
  testing::faults some = testing::faults::harmless();
  some.delays = some.stalls = false;
  run({.seeds = 4, .faults = some}, body);
}

inline void calmly(const std::function<void(scene&)>& body) {
  run({.seeds = 1, .faults = testing::faults::none()}, body);
}

inline page post(const http::client& with, std::string_view body) {
  return with.post(home_url, "text/plain", body);
}

}  // namespace sluice::test::http2_client
