// A whole program as the manual has one written: a queue of jobs on two loops, with a password and a command
// that blocks.

#include <gmock/gmock.h>

#include <deque>

#include <sluice/redis.hpp>
#include <sluice/sluice.hpp>

#include "support/test_server.hpp"

namespace sluice::test::job_queue_test {
namespace {

using redis::arity;
using redis::command;
using redis::value;
using ::testing::HasSubstr;

/// Its client's later commands wait for it.
struct late_reply {
  work_token work;
  read_pause pause;
};

struct job_queue {
  void hand_out() {
    for (; !jobs.empty() && !takers.empty(); jobs.pop_front(), takers.pop_front())
      takers.front()->work.channel().write(value(jobs.front()));
  }

  std::deque<std::string> jobs;
  std::deque<std::shared_ptr<late_reply>> takers;
};

class queue_session final : public redis::server_session {
 public:
  explicit queue_session(sharded<job_queue> queues)
      : server_session({"jobs", "1.0"}), queues_(std::move(queues)) {}

  void on_read(context& ctx, command&& asked) override {
    static const redis::command_table<void (queue_session::*)(context&, const command&)> table{
        {"HELLO", arity::at_least(0), &queue_session::hello},
        {"AUTH", arity::at_least(1), &queue_session::auth},
        {"PUT", arity::exactly(1), &queue_session::put},
        {"TAKE", arity::exactly(0), &queue_session::take},
    };
    if (!asked.is("HELLO") && !asked.is("AUTH") && !admit_or_refuse(ctx)) return;
    if (const auto* action = table.find_or_refuse(ctx, asked)) (this->**action)(ctx, asked);
  }

 private:
  bool admit(const std::optional<redis::credentials>& given) override {
    return given && given->user == "default" && given->password == "secret";
  }

  void put(context& ctx, const command& asked) {
    queues_.tell(0, ctx.channel(), asked[1].size(), [job = std::string(asked[1])](job_queue& queue) {
      queue.jobs.push_back(job);
      queue.hand_out();
    });
    ctx.write(value::ok());
  }

  void take(context& ctx, const command& /*asked*/) {
    const auto reply = std::make_shared<late_reply>(ctx.begin_work(), ctx.pause_reading());
    queues_.tell(0, ctx.channel(), 0, [reply](job_queue& queue) {
      queue.takers.push_back(reply);
      queue.hand_out();
    });
  }

  sharded<job_queue> queues_;
};

class a_job_queue : public ::testing::Test {
 protected:
  future<redis::client> connect(const redis::client_options& options) {
    return redis::connect(client_bootstrap(clients_), listener_.local_address().to_string(), options);
  }

 private:
  loop_group loops_{2};
  loop_group clients_{1};
  server listener_ = value_of(server_bootstrap(loops_)
                                  .pipeline([queues = sharded<job_queue>(loops_)](pipeline& p) {
                                    p.add(redis::server_codec()).add(queue_session(queues));
                                  })
                                  .bind("127.0.0.1:0"));
};

TEST_F(a_job_queue, keeps_commands_behind_one_that_blocks_in_both_protocols) {
  const redis::client old = value_of(connect({.version = redis::version::resp2, .password = "secret"}));
  const redis::client recent = value_of(connect({.password = "secret"}));
  for (const auto& [worker, boss] : {std::pair(old, recent), std::pair(recent, old)}) {
    const future<value> done = worker.call(redis::batch{{"TAKE"}, {"PUT", "result"}});
    (void)boss.call({"PUT", "job"});
    EXPECT_EQ(value_of(done).to_string(), R"(["job", +OK])");
    EXPECT_EQ(value_of(boss.call("TAKE")).text(), "result");
  }
}

TEST_F(a_job_queue, runs_no_command_without_the_password) {
  EXPECT_THAT(error_of(connect({})).message(), HasSubstr("NOAUTH"));
  EXPECT_THAT(error_of(connect({.version = redis::version::resp2, .password = "guess"})).message(),
              HasSubstr("WRONGPASS"));
  const redis::client stranger = value_of(connect({.version = redis::version::resp2}));
  EXPECT_THAT(error_of(stranger.call({"PUT", "job"})).message(), HasSubstr("NOAUTH"));
}

}  // namespace
}  // namespace sluice::test::job_queue_test
