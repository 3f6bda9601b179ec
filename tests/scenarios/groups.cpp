// A chat room with rate limits, timeouts and a cap on connections. Clients talk, stall and leave, while a
// thread broadcasts too. Afterwards all must have heard one order, with no gap, and each ending must have a
// cause.

#include <deque>
#include <map>

#include <sluice/handler/channel_group.hpp>
#include <sluice/handler/connection_limit.hpp>
#include <sluice/handler/rate_limit.hpp>
#include <sluice/handler/timeouts.hpp>

#include "scenarios/scenario.hpp"

namespace sluice::test::groups_scenario {
namespace {

constexpr duration patience = 2min;  // Of the timeouts. Harmless faults never make a healthy client so slow.

struct guest {
  enum class habit : std::uint8_t { stays, leaves, aborts, falls_silent, stops_reading };

  habit plan;
  channel far = {};
  channel near = {};
  std::optional<result<void>> outcome = {};  ///< Of the server's end.
  duration last_input = {};                  ///< When the server last read from it.
  std::size_t first = 0;                     ///< The first broadcast after it joined.
  std::vector<std::string> heard = {};
  bool saw_fin = false;
  read_pause stall = {};
};

struct utterance {
  const guest* speaker;
  std::string text;
};

struct chat_room {
  void say(const guest* speaker, const std::string& text) {
    said.push_back({speaker, text});
    group.broadcast_from(speaker != nullptr ? speaker->near : channel(), text);
  }

  std::vector<std::string> due_to(const guest& who) const {
    std::vector<std::string> due;
    for (std::size_t index = who.first; index < said.size(); ++index) {
      if (said[index].speaker != &who) due.push_back(said[index].text);
    }
    return due;
  }

  std::string new_line() { return std::to_string(++lines) + std::string(sim.random_size(longest_line), '.'); }

  simulation& sim;
  const std::size_t longest_line = one_of(sim, {10U, 300U, 5000U});
  const channel_group group{{.high_water_mark = sim.random_size(20'000)}};
  std::vector<utterance> said = {};
  unsigned lines = 0;
};

/// Sees to it that what passes a shared limit never runs ahead of it.
struct meter {
  void count(std::size_t size) {
    passed += size;
    const double allowed =
        static_cast<double>(rate.burst) +
        (static_cast<double>(rate.bytes_per_second) * std::chrono::duration<double>(sim.elapsed()).count());
    sim.check(static_cast<double>(passed) <= allowed + 1, "the rate is kept");
  }

  simulation& sim;
  const rate_options rate{.bytes_per_second = sim.random(20'000, 200'000),
                          .burst = 200 + sim.random_size(9000)};
  const rate_limit limit{rate};
  const bool is_used = sim.chance(0.6);
  std::size_t passed = 0;
};

struct host : reader<std::string> {
  host(chat_room& shared, guest& served) : room(&shared), who(&served) {}

  void on_active(context& ctx) override {
    who->near = ctx.channel();
    who->first = room->said.size();
    who->last_input = room->sim.elapsed();
    room->group.add(who->near);
    who->near.closed().on_complete(
        [served = who](const result<void>& outcome) { served->outcome = outcome; });
  }

  void on_read(context& /*ctx*/, std::string line) override {
    who->last_input = room->sim.elapsed();
    if (!line.empty()) room->say(who, line);
  }

  void on_error(context& ctx, const error& failure) override {
    if (failure.message().contains("has sent nothing")) {
      room->sim.check(room->sim.elapsed() - who->last_input >= patience, "a read timeout is not early");
    }
    ctx.pass_error(failure);
  }

  chat_room* room;
  guest* who;
};

/// Sends an empty line as its heartbeat.
struct visitor : reader<std::string>, observer<idle_event> {
  visitor(guest& played, meter& servers_output) : who(&played), output(&servers_output) {}

  void on_read(context& /*ctx*/, std::string line) override {
    if (output->is_used) output->count(line.size() + 1);
    who->heard.push_back(std::move(line));
  }
  void on_input_closed(context& /*ctx*/) override { who->saw_fin = true; }
  void on_event(context& ctx, const idle_event& /*idle*/) override {
    if (who->plan != guest::habit::falls_silent && ctx.is_writable()) ctx.write("");
  }

  guest* who;
  meter* output;
};

void play(chat_room& room, guest& who) {
  simulation& sim = room.sim;
  if (who.plan == guest::habit::stops_reading) who.stall = who.far.pause_reading();
  for (std::size_t left = sim.random_size(12); left != 0 && who.far.is_open(); --left) {
    who.far.write(room.new_line());
    sim.sleep_for(sim.random_duration(200ms));
  }
  if (who.plan == guest::habit::leaves) who.far.shutdown_output();
  if (who.plan == guest::habit::aborts) who.far.abort();
}

void judge(const chat_room& room, const guest& who) {
  simulation& sim = room.sim;
  if (!who.near) return;
  const std::vector<std::string> due = room.due_to(who);
  sim.check(who.heard.size() <= due.size() && std::equal(who.heard.begin(), who.heard.end(), due.begin()),
            "a client hears the broadcasts since it joined, in their order and with no gap");
  if (!sim.check(who.outcome.has_value(), "every member closes") || sim.was_harmed(who.near)) return;

  const bool timed_out = !*who.outcome && who.outcome->error() == std::errc::timed_out;
  if (who.plan == guest::habit::falls_silent) sim.check(timed_out, "a silent client times out");
  if (who.plan == guest::habit::leaves) sim.check(who.outcome->has_value(), "a client may leave");
  if (who.plan == guest::habit::stays) {
    sim.check(who.outcome->has_value() && who.saw_fin && who.heard == due, "a healthy client hears it all");
  }
}

/// Returns when all that was said has got through and the timeouts have had their time, or after an hour.
void settle(const chat_room& room, const std::deque<guest>& guests) {
  const auto is_settled = [&](const guest& who) {
    if (!who.near || who.outcome || room.sim.was_harmed(who.near)) return true;
    return who.plan == guest::habit::stops_reading ||
           (who.plan == guest::habit::stays && who.heard == room.due_to(who));
  };
  for (bool is_over = false; !is_over && room.sim.elapsed() < 1h;) {
    const std::size_t said_before = room.said.size();
    room.sim.sleep_for(1min);
    is_over = room.said.size() == said_before && std::ranges::all_of(guests, is_settled);
  }
}

void groups(simulation& sim) {
  future_tally futures(sim);
  chat_room room{.sim = sim};
  meter input{.sim = sim};
  meter output{.sim = sim};
  const auto guest_count = static_cast<std::uint8_t>(sim.random(2, 5));
  std::deque<guest> guests(guest_count);
  for (guest& each : guests) each.plan = guest::habit(sim.chance(0.5) ? 0 : sim.random(1, 4));
  const std::size_t slots = sim.random(2, 6);
  const connection_limit cap(slots, excess_connections::refuse);
  {
    loop_group server_loops(sim.random(1, 3));
    loop_group client_loops(1);
    // A client's port is its index.
    const server running = server_bootstrap(server_loops)
                               .listener_pipeline([&](pipeline& p) { p.add(cap); })
                               .pipeline([&](pipeline& p) {
                                 p.add(read_timeout(patience)).add(write_timeout(patience));
                                 if (output.is_used) p.add(write_limiter(output.limit));
                                 if (sim.chance(0.2))
                                   p.add(write_limiter({.bytes_per_second = sim.random(20'000, 50'000)}));
                                 if (input.is_used) {
                                   p.add(read_limiter(input.limit)).add([&](context& ctx, bytes data) {
                                     input.count(data.size());
                                     ctx.pass(std::move(data));
                                   });
                                 }
                                 p.add(line_codec()).add(string_decoder());
                                 p.add(host(room, guests[p.channel().remote_address().port() - 1U]));
                               })
                               .bind("10.0.0.1:80")
                               .get();

    std::vector<testing::simulated_thread> threads;
    for (std::uint8_t index = 0; index < guest_count; ++index) {
      threads.push_back(sim.start_thread("client " + std::to_string(index), [&, index] {
        sim.sleep_for(sim.random_duration(500ms));
        guest& who = guests[index];
        const result<channel> connected =
            client_bootstrap(client_loops)
                .local_address(address(std::array<std::uint8_t, 4>{10, 0, 1, index}, index + 1U))
                .pipeline([&](pipeline& p) {
                  p.add(idle_monitor({.writing = 40s}))
                      .add(line_codec())
                      .add(string_decoder())
                      .add(visitor(who, output));
                })
                .connect("10.0.0.1:80")
                .wait();
        if (!connected) return;
        who.far = *connected;
        play(room, who);
      }));
    }
    for (std::size_t left = sim.random_size(12); left != 0; --left) {
      sim.sleep_for(sim.random_duration(200ms));
      room.say(nullptr, room.new_line());
      if (room.group.is_behind()) futures.watch("a delivery", room.group.delivered()).wait();
      if (sim.chance(0.1)) std::ranges::for_each(room.group.members(), &channel::flush);
      sim.check(room.group.size() <= slots, "the cap holds");
    }
    threads.clear();

    sim.set_faults(testing::faults::harmless());
    settle(room, guests);
    running.close().get();
    futures.watch("closing all", room.group.close_all()).get();
    for (guest& each : guests) each.stall.release();
  }
  sim.check(room.group.size() == 0 && cap.in_use() == 0,
            "closed channels leave the group and free their slots");
  for (const guest& each : guests) judge(room, each);
}

const scenario registered("groups", 1, groups);

}  // namespace
}  // namespace sluice::test::groups_scenario
