#include "support/test_server.hpp"

#include <ctime>
#include <memory>

#include <sluice/codec/line_codec.hpp>

namespace sluice::test {
namespace {

using namespace std::chrono_literals;

void await_timer(event_loop& loop, duration delay) {
  promise<void> fired(&loop);
  const future<void> done = fired.get_future();
  loop.schedule(delay, [fired = std::move(fired)]() mutable { fired.set_value(); });
  value_of(done);
}

std::chrono::nanoseconds cpu_time_of(event_loop& loop) {
  return value_of(loop.submit([] {
    timespec used{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
  }));
}

}  // namespace

test_server::test_server(const loop_options& for_loops, const pipeline_builder& build,
                         const channel_options& options)
    : loops_(for_loops) {
  const auto build_and_announce = [this, build](pipeline& handlers) {
    // As a task, which runs after `on_active`.
    handlers.channel().loop().execute([this, opened = handlers.channel()] { accepted_.put(opened); });
    build(handlers);
  };
  address_ = value_of(server_bootstrap(loops_)
                          .pipeline(build_and_announce)
                          .options(options)
                          .socket({.send_buffer = 64 * 1024, .receive_buffer = 128 * 1024})
                          .bind("127.0.0.1:0"))
                 .local_address();
}

connected_pair test_server::connect() { return {.far = peer(address_), .near = accepted_.take()}; }

void echo_bytes(pipeline& handlers) {
  handlers.add([](context& ctx, bytes data) { ctx.write(std::move(data)); });
}

void echo_lines(pipeline& handlers) { echo_bytes(handlers.add(line_codec())); }

void discard_input(pipeline& handlers) {
  handlers.add([](context& /*ctx*/, bytes /*data*/) {});
}

void run_some_turns(event_loop& loop) {
  for (int turn = 0; turn < 5; ++turn) await_timer(loop, 1ms);
}

bool is_spinning(event_loop& loop) {
  run_some_turns(loop);
  const auto before = cpu_time_of(loop);
  await_timer(loop, 250ms);
  return cpu_time_of(loop) - before > 40ms;
}

loop_stall::loop_stall(event_loop& loop) {
  promise<void> entered(&loop);
  const future<void> stalled = entered.get_future();
  loop.execute([entered = std::move(entered), resumed = resume_.get_future()]() mutable {
    entered.set_value();
    resumed.wait();
  });
  value_of(stalled);
}

}  // namespace sluice::test
