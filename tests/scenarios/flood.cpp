// A client that does not read. Whatever is sent to it, or by it, the server's memory stays bounded.

#include "scenarios/ledger.hpp"
#include "scenarios/middle_handlers.hpp"

namespace sluice::test::flood_scenario {
namespace {

/// Every buffer, water mark and message here is at most this large.
constexpr std::size_t unit = 1024;

const socket_options small_socket{.send_buffer = int{unit}, .receive_buffer = int{unit}};
constexpr channel_options small_queue{.high_water_mark = unit, .low_water_mark = unit / 2};

/// It reads nothing until its pause is released.
struct deaf_client {
  deaf_client(simulation& sim, loop_group& loops) : expected(sim, "the stream") {
    connection = client_bootstrap(loops)
                     .options(small_queue)
                     .socket(small_socket)
                     .pipeline([this](pipeline& p) {
                       pause = p.channel().pause_reading();
                       p.add(length_field_codec()).add([this](context& /*ctx*/, bytes frame) {
                         expected.receive(frame.view());
                       });
                     })
                     .connect("10.0.0.1:80")
                     .get();
  }

  ledger expected;
  read_pause pause;
  channel connection;
};

task<> echo_frames(message_stream<bytes>& stream) {
  while (std::optional<bytes> frame = co_await stream.read()) co_await stream.write(std::move(*frame));
}

void add_echo(simulation& sim, pipeline& p, scheduler& workers) {
  const auto add = [&](auto added) {
    sim.chance(0.4) ? p.add(offload(workers, std::move(added), {.high_water_mark = unit}))
                    : p.add(std::move(added));
  };
  add(length_field_codec());
  if (sim.chance(0.3)) add(batcher(sim));
  sim.chance(0.3) ? add(coroutine(echo_frames)) : add([&sim](context& ctx, bytes frame) {
    dawdle(sim);
    ctx.write(std::move(frame));
  });
}

/// The server answers each message, and so must stop reading.
void flood_of_requests(simulation& sim) {
  constexpr std::size_t room_on_the_way = 32 * unit;
  sim.set_faults(testing::faults::harmless());
  std::optional<deaf_client> client;
  worker_group workers(1);
  loop_group loops;
  server_bootstrap(loops)
      .options(small_queue)
      .socket(small_socket)
      .pipeline([&](pipeline& p) { add_echo(sim, p, workers); })
      .bind("10.0.0.1:80")
      .get();
  const channel& connection = client.emplace(sim, loops).connection;

  for (std::size_t taken = 0; taken <= room_on_the_way && connection.writable().wait_for(1min);) {
    const std::string message = client->expected.add(sim.random(unit / 8, unit / 2), true);
    connection.write(message);
    sim.check((taken += message.size()) <= room_on_the_way,
              "a server stops reading from a client that does not");
  }
  connection.shutdown_output();
  client->pause.release();
  connection.closed().get();
  client->expected.expect_complete("the client has begun to read");
}

/// The server writes unasked and heeds no warning, and so must lose the channel.
void flood_of_pushes(simulation& sim) {
  constexpr std::size_t limit = 4 * unit;
  sim.set_faults(testing::faults::harmless());
  const bool is_limit_of_loop = sim.chance(0.5);
  channel_options options = small_queue;
  if (!is_limit_of_loop) options.write_limit = limit;

  std::optional<deaf_client> client;
  promise<channel> accepted;
  loop_group loops({.write_budget = is_limit_of_loop ? limit : 0});
  server_bootstrap(loops)
      .options(options)
      .socket(small_socket)
      .pipeline([&](pipeline& p) { accepted.set_value(p.add(length_field_codec()).channel()); })
      .bind("10.0.0.1:80")
      .get();
  client.emplace(sim, loops);
  const channel pushed = accepted.get_future().get();
  const write_hold hold = sim.chance(0.3) ? pushed.hold_writes() : write_hold();

  const auto push = [&] { pushed.write(client->expected.add(sim.random(0, unit / 2), true)); };
  const double share_of_loop = one_of(sim, {0.0, 0.5, 1.0});
  while (pushed.is_open() &&
         sim.check(pushed.queued_bytes() <= limit + 2 * unit, "a queue keeps to its limit")) {
    sim.chance(share_of_loop) ? pushed.loop().submit(push).get() : push();
    // The loop enforces its budget itself, so it needs a turn.
    if (is_limit_of_loop || sim.chance(0.5)) pushed.loop().submit([] {}).get();
  }
  if (pushed.is_open()) pushed.abort();
  const result<void> outcome = pushed.closed().wait();
  sim.check(!outcome && outcome.error() == errc::write_limit, "the channel ends with write_limit");
  client->pause.release();
  sim.check(!client->connection.closed().wait(), "the client sees that the stream was cut");
}

/// The server has paused and closed, and the client reads only when it has sent all. So the server must
/// discard.
void flood_during_a_close(simulation& sim) {
  sim.set_faults(testing::faults::harmless());
  std::optional<deaf_client> client;
  promise<read_pause> accepted;
  loop_group loops;
  server_bootstrap(loops)
      .socket(small_socket)
      .pipeline(
          [&](pipeline& p) { accepted.set_value(p.add(length_field_codec()).channel().pause_reading()); })
      .bind("10.0.0.1:80")
      .get();
  const channel& connection = client.emplace(sim, loops).connection;
  const read_pause pause = accepted.get_future().get();
  pause.channel().write(client->expected.add(8 * unit, true));
  pause.channel().close();

  connection.write_tracked(std::string(8 * unit, 'x')).done().get();
  client->pause.release();
  connection.closed().get();
  client->expected.expect_complete("it was the last reply before a close");
}

const scenario closes("flood_during_a_close", 1, flood_during_a_close);
const scenario requests("flood_of_requests", 1, flood_of_requests);
const scenario pushes("flood_of_pushes", 1, flood_of_pushes);

}  // namespace
}  // namespace sluice::test::flood_scenario
