// An exception from each of a handler's calls, on real sockets and beside a healthy connection.

#include <sluice/channel/message_stream.hpp>
#include <sluice/channel/offload.hpp>

#include "faults/fixture.hpp"
#include "faults/throwers.hpp"

namespace sluice::test::throwing_handlers_test {
namespace {

using namespace std::literals;

struct reply_is_due {};

const std::string& long_reply() {
  static const std::string made = patterned_bytes(more_than_a_socket_holds / 2);
  return made;
}

/// Answers a request in such a roundabout way that it gets every call there is, and throws from one of them.
class saboteur final : public reader<bytes>, public writer<chain>, public observer<reply_is_due> {
 public:
  saboteur(std::string_view call, thrower kind, std::shared_ptr<void> alive)
      : call_(call), kind_(kind), alive_(std::move(alive)) {}

  void on_added(context& /*ctx*/) override { reach("added"); }
  void on_active(context& /*ctx*/) override { reach("active"); }
  void on_read_complete(context& /*ctx*/) override { reach("read_complete"); }
  void on_input_closed(context& /*ctx*/) override { reach("input_closed"); }
  void on_writability_changed(context& /*ctx*/) override { reach("writability_changed"); }
  void on_flush(context& /*ctx*/) override { reach("flush"); }
  void on_output_closing(context& /*ctx*/) override { reach("close"); }
  void on_shutdown(context& /*ctx*/) override { reach("shutdown"); }
  void on_inactive(context& /*ctx*/) override { reach("inactive"); }
  void on_removed(context& /*ctx*/) override { reach("removed"); }

  void on_read(context& ctx, bytes /*request*/) override {
    if (call_ == "error") throw error(errc::malformed, "parse");
    reach("read");
    work_ = ctx.begin_work();
    ctx.schedule({}, [this, &ctx] {
      reach("timer");
      ctx.channel().pass_event(reply_is_due());
    });
  }

  void on_event(context& ctx, const reply_is_due& /*event*/) override {
    reach("event");
    ctx.channel().write(long_reply());
    ctx.channel().flush();
  }

  void on_write(context& ctx, chain output) override {
    reach("write");
    ctx.write(std::move(output));
    if (call_ != "writability_changed") work_.release();  // A closing channel would not make that call.
  }

  void on_error(context& ctx, const error& failure) override {
    reach("error");
    ctx.pass_error(failure);
  }

 private:
  void reach(std::string_view call) const {
    if (call == call_) kind_.raise();
  }

  std::string_view call_;
  thrower kind_;
  std::shared_ptr<void> alive_;
  work_token work_;
};

class throwing_handlers : public fault_test {
 protected:
  /// Runs `check(server)` for each call and kind of exception, on the loop and offloaded. Each time the
  /// exception must be logged, and the handlers destroyed.
  template <class Check>
  void for_each_saboteur(std::initializer_list<std::string_view> calls, Check check) {
    for (const std::string_view call : calls) {
      for (const thrower& kind : throwers) {
        for (const bool is_offloaded : {false, true}) {
          SCOPED_TRACE(std::string(call) + (is_offloaded ? ", offloaded: " : ": ") + std::string(kind.text));
          const std::size_t logged_before = times_logged(kind.text);
          const auto alive = std::make_shared<int>();
          test_server server(on_poller(), [&](pipeline& p) {
            saboteur made(call, kind, alive);
            is_offloaded ? p.add(offload(workers, std::move(made))) : p.add(std::move(made));
          });
          check(server);
          EXPECT_TRUE(eventually([&] { return alive.use_count() == 1; }));
          EXPECT_TRUE(eventually([&] { return times_logged(kind.text) > logged_before; }));
        }
      }
    }
  }

  /// The request and its FIN are there before the server can reset the connection.
  static peer ask(test_server& server) {
    const loop_stall stall(server.loops()[0]);
    peer far(server.local_address());
    far.send("?");
    far.send_fin();
    return far;
  }

  worker workers;
};
ON_BOTH_POLLERS(throwing_handlers);

TEST_P(throwing_handlers, any_call_on_an_open_channel_resets_it_and_no_other) {
  for_each_saboteur({"added", "active", "read", "read_complete", "input_closed", "timer", "event", "write",
                     "writability_changed", "flush", "close", "error"},
                    [](test_server& server) {
                      const bystander healthy(server.loops());
                      peer far = ask(server);
                      const std::string received = far.read_to_end();
                      EXPECT_TRUE(received.empty() || received == long_reply()) << "a part of a reply";
                      EXPECT_TRUE(far.saw_reset());
                    });
}

TEST_P(throwing_handlers, a_call_after_the_close_spoils_no_reply) {
  for_each_saboteur({"inactive", "removed"}, [](test_server& server) {
    const bystander healthy(server.loops());
    peer far = ask(server);
    EXPECT_TRUE(far.read_to_end() == long_reply() && far.saw_fin());
  });
}

TEST_P(throwing_handlers, on_shutdown_resets_its_channel_and_the_shutdown_goes_on) {
  for_each_saboteur({"shutdown"}, [](test_server& server) {
    std::array pairs{server.connect(), server.connect()};
    value_of(server.loops().shutdown(never_due));
    for (auto& [far, near] : pairs) {
      EXPECT_TRUE(far.read_to_end().empty() && far.saw_reset());
      EXPECT_EQ(error_of(near.closed()), errc::exception);
    }
  });
}

TEST_P(throwing_handlers, a_coroutine_sends_its_complete_replies_and_then_a_reset) {
  for (const thrower& kind : throwers) {
    const auto serve = [&](message_stream<bytes>& client) -> task<> {
      (void)co_await client.read();
      co_await client.write(long_reply());
      co_await run_on(workers, kind.raise);
    };
    test_server server(on_poller(), [&](pipeline& p) { p.add(coroutine<bytes>(serve)); });
    const bystander healthy(server.loops());
    peer far = ask(server);
    EXPECT_TRUE(far.read_to_end() == long_reply() && far.saw_reset());
    EXPECT_EQ(times_logged(kind.text), 1U);
  }
}

}  // namespace
}  // namespace sluice::test::throwing_handlers_test
