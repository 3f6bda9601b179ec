// Clients that send lines, and expect each one back.

#include "client/work.hpp"

namespace bench {
namespace {

using line_caller = sluice::caller<std::string, std::string>;

struct echoed_lines {
  using message = std::string;

  std::string_view next() const noexcept { return line; }
  bool is_right(const std::string& reply) const noexcept { return reply == line; }

  std::string line;
};

sluice::client_bootstrap line_bootstrap(const shape& given) {
  return sluice::client_bootstrap(given.loops).pipeline([most = given.size](sluice::pipeline& p) {
    p.add(sluice::line_codec({.max_length = most})).add(sluice::string_decoder());
  });
}

template <class Handler>
sluice::channel connect_with(const shape& given, Handler last) {
  return line_bootstrap(given)
      .extend_pipeline([&](sluice::pipeline& p) { p.add(std::move(last)); })
      .connect("127.0.0.1:" + given.port)
      .get();
}

line_caller connected_caller(const shape& given) {
  line_caller made;
  connect_with(given, made.handler());
  return made;
}

auto equal_to(std::string line) {
  return [line = std::move(line)](const std::string& reply) { return reply == line; };
}

/// Sends one line on a connection of its own, and then makes the next.
struct one_line_each {
  void start(tally& round) const {
    sluice::client_bootstrap(bootstrap)
        .extend_pipeline([this, &round](sluice::pipeline& p) {
          p.add([this, &round](sluice::context& ctx, const std::string& reply) {
            ctx.close();
            if (round.count(reply == line)) start(round);
          });
        })
        .connect(server)
        .on_complete([this, &round](const sluice::result<sluice::channel>& made) {
          made ? made->write(line) : round.fail(made.error());
        });
  }

  sluice::client_bootstrap bootstrap;
  sluice::address server;
  std::string line;
};

}  // namespace

work lines(const shape& given) {
  std::vector<sluice::channel> channels;
  while (channels.size() < given.connections)
    channels.push_back(connect_with(given, lanes_of_channel(echoed_lines{given.payload()})));
  return lanes_of_channel<echoed_lines>::of_all(std::move(channels), given);
}

work calls(const shape& given, style how) {
  const auto connected = [&given] {
    return asking{[server = connected_caller(given), line = given.payload()] { return server.call(line); },
                  equal_to(given.payload())};
  };
  std::vector<decltype(connected())> all;
  while (all.size() < given.connections) all.push_back(connected());
  return in_lanes(how, given.loops, given.depth, std::move(all));
}

work calls_from_thread(const shape& given) {
  return [server = connected_caller(given), line = given.payload(), depth = given.depth](tally& round) {
    round.open_lanes(depth);
    std::vector<sluice::future<std::string>> replies;
    for (std::size_t lanes = depth; lanes != 0; replies.clear()) {
      while (replies.size() < lanes) replies.push_back(server.call(line));
      for (const auto& each : replies) {
        if (!round.count(each.wait() == line)) --lanes;
      }
    }
  };
}

work pooled_calls(const shape& given) {
  const sluice::pool<line_caller> servers(line_bootstrap(given), "127.0.0.1:" + given.port,
                                          {.max_connections = given.connections});
  return in_lanes(
      style::listeners, given, [servers, line = given.payload()] { return servers.call(line); },
      equal_to(given.payload()));
}

work connects(const shape& given) {
  const one_line_each lane{.bootstrap = line_bootstrap(given),
                           .server = sluice::address::parse("127.0.0.1:" + given.port).value(),
                           .line = given.payload()};
  return [lane, lanes = given.lanes(), &loops = given.loops](tally& round) {
    round.open_lanes(lanes);
    for (std::size_t each = 0; each < lanes; ++each) loops.execute([&] { lane.start(round); });
  };
}

}  // namespace bench
