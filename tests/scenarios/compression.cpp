// Compressed connections, with pauses, flushes, tracked writes, sources and offloading.

#include <sluice/compression.hpp>

#include "scenarios/middle_handlers.hpp"

namespace sluice::test::compression_scenario {
namespace {

using compression::format;

format draw_format(simulation& sim) {
  return one_of(sim, {format::gzip, format::zlib, format::deflate, format::zstd, format::brotli});
}

/// Small windows, since setting up the large ones would be most of a run.
compression::encoder_options draw_encoder_options(simulation& sim) {
  return {.stream = {.level = 2, .window_bits = 10}, .flush_only_on_request = sim.chance(0.3)};
}

/// Long runs make a few bytes on the wire into many pieces.
std::string draw_text(simulation& sim) {
  const auto draw_byte = [&] { return static_cast<char>(sim.random(0, 255)); };
  const bool is_run = sim.chance(0.4);
  std::string text(sim.random_size(is_run ? 100'000 : 300), '\0');
  is_run ? std::ranges::fill(text, draw_byte()) : std::ranges::generate(text, draw_byte);
  return text;
}

void add_anywhere(simulation& sim, pipeline& p, scheduler& workers, std::string_view name, auto added) {
  sim.chance(0.3) ? p.add(name, offload(workers, std::move(added))) : p.add(name, std::move(added));
}

/// Returns whether a write needs no flush.
bool add_compression(simulation& sim, pipeline& p, format kind, scheduler& workers) {
  const auto add = [&](auto added) { add_anywhere(sim, p, workers, {}, std::move(added)); };
  const compression::encoder_options options = draw_encoder_options(sim);
  if (sim.chance(0.2)) add(batcher(sim));
  if (sim.chance(0.5)) {
    add(compression::codec(kind, options));
  } else {
    add(compression::decoder(kind));
    add(compression::encoder(kind, options));
  }
  return !options.flush_only_on_request;
}

void pause_sometimes(simulation& sim, context& ctx) {
  if (sim.chance(0.3)) ctx.schedule(sim.random_duration(50ms), [pause = ctx.pause_reading()] {});
}

void send(simulation& sim, const channel& connection, const std::string& text) {
  if (sim.chance(0.2)) {
    connection.write(source([rest = bytes::copy_of(text)](std::size_t most) mutable {
      return rest.take(std::min(most, rest.size()));
    }));
  } else {
    sim.chance(0.2) ? (void)connection.write_tracked(text) : connection.write(text);
  }
  if (sim.chance(0.2)) connection.flush();
}

struct arrivals {
  std::string text;
  bool has_ended = false;
  bool has_failed = false;
};

class recorder final : public reader<bytes> {
 public:
  recorder(simulation& sim, arrivals& record) : sim_(&sim), record_(&record) {}

  void on_read(context& ctx, bytes piece) override {
    sim_->check(!record_->has_ended, "no output follows the FIN");
    record_->text += piece.view();
    pause_sometimes(*sim_, ctx);
  }
  void on_input_closed(context& /*ctx*/) override { record_->has_ended = true; }
  void on_error(context& ctx, const error& failure) override {
    sim_->check(failure != errc::malformed, "a stream can be cut, but is never corrupt");
    record_->has_failed = true;
    ctx.pass_error(failure);
  }

 private:
  simulation* sim_;
  arrivals* record_;
};

void compressed_echo(simulation& sim) {
  if (sim.chance(0.6)) sim.set_faults(testing::faults::harmless());
  const format kind = draw_format(sim);
  const auto mark = one_of<std::size_t>(sim, {256, 4096, 65536});
  const channel_options queue{.high_water_mark = mark, .low_water_mark = mark / 2};
  arrivals echo;
  bool needs_no_flush = true;
  const auto add_codec = [&](pipeline& p, scheduler& workers) {
    if (!add_compression(sim, p, kind, workers)) needs_no_flush = false;
  };

  worker_group workers(1);
  loop_group loops;
  server_bootstrap(loops)
      .options(queue)
      .pipeline([&](pipeline& p) {
        add_codec(p, workers);
        p.add([&](context& ctx, bytes piece) {
          ctx.write(std::move(piece));
          pause_sometimes(sim, ctx);
        });
      })
      .bind("10.0.0.1:80")
      .get();
  const result<channel> connection = client_bootstrap(loops)
                                         .options(queue)
                                         .pipeline([&](pipeline& p) {
                                           add_codec(p, workers);
                                           p.add(recorder(sim, echo));
                                         })
                                         .connect("10.0.0.1:80")
                                         .wait();
  if (!connection) return (void)sim.check(sim.was_harmed(), "only a fault keeps a client from connecting");

  std::string written;
  for (std::size_t left = sim.random(0, 6); left > 0; --left) {
    const std::string text = draw_text(sim);
    written += text;
    send(sim, *connection, text);
    if (sim.chance(0.6)) continue;
    const auto is_echoed = [&] { return echo.text.size() == written.size(); };
    sim.check(sim.run_until([&] { return is_echoed() || !needs_no_flush || sim.was_harmed(); }, 20min),
              "a write needs no flush");
  }
  connection->shutdown_output();
  const bool has_closed = sim.run_until([&] { return connection->state() == channel_state::closed; }, 1h);
  const bool is_whole = has_closed && echo.has_ended && !echo.has_failed && echo.text == written;
  sim.check(written.starts_with(echo.text), "what arrives is what was written");
  sim.check(is_whole || sim.was_harmed(), "all of it comes back, and the streams end cleanly");
}

bool has_trailer(format kind, std::string_view stream) {
  compression::decompressor unpacker(kind);
  while (!stream.empty() || unpacker.has_more()) (void)unpacker.decompress(stream).value();
  return unpacker.is_at_end();
}

/// The client's stream ends by the encoder's removal, which plain bytes follow, or not at all, by a failure.
void compressed_then_plain(simulation& sim) {
  sim.set_faults(testing::faults::harmless());
  const format kind = draw_format(sim);
  arrivals got;
  std::string wire;
  promise<channel> accepted;
  worker_group workers(1);
  loop_group loops;
  server_bootstrap(loops)
      .pipeline([&](pipeline& p) {
        p.add([&](context& ctx, bytes input) {
          wire += input.view();
          ctx.pass(std::move(input));
        });
        add_anywhere(sim, p, workers, "decoder", compression::decoder(kind, {.stop_at_end = true}));
        accepted.set_value(p.add(recorder(sim, got)).channel());
      })
      .bind("10.0.0.1:80")
      .get();
  const channel connection =
      client_bootstrap(loops)
          .pipeline([&](pipeline& p) {
            if (sim.chance(0.3)) add_anywhere(sim, p, workers, {}, batcher(sim));
            add_anywhere(sim, p, workers, "encoder", compression::encoder(kind, draw_encoder_options(sim)));
          })
          .connect("10.0.0.1:80")
          .get();
  const channel server = accepted.get_future().get();

  std::string written = "first";
  connection.write(written);
  const auto send_some = [&] {
    for (std::size_t left = sim.random(0, 3); left > 0; --left) {
      const std::string text = draw_text(sim);
      written += text;
      send(sim, connection, text);
    }
  };
  send_some();
  if (sim.chance(0.3)) {
    connection.fail(error(errc::aborted, "give up"));
    sim.check(!server.closed().wait() && !got.has_ended, "a failure does not pass for an end");
    sim.check(!has_trailer(kind, wire), "a failed channel writes no trailer");
    sim.check(written.starts_with(got.text), "what arrives is what was written");
    return;
  }
  connection.pipeline().remove("encoder");
  send_some();
  connection.close();
  server.closed().get();
  sim.check(got.text == written && !got.has_failed, "the switch loses nothing");
}

const scenario switches("compressed_then_plain", 1, compressed_then_plain);
const scenario echoes("compressed_echo", 1, compressed_echo);

}  // namespace
}  // namespace sluice::test::compression_scenario
