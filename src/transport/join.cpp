#include <sluice/transport/join.hpp>

#include <array>
#include <atomic>

#include "transport/tcp/tcp_channel.hpp"

namespace sluice {
namespace {

using detail::tcp_channel;

using namespace std::chrono_literals;

/// The last handler of a joined channel. The other one may be on another loop.
class joiner final : public reader<bytes&&, any_message> {
 public:
  using last_speaker = std::shared_ptr<std::atomic<const joiner*>>;

  joiner(work_token work_on_other, last_speaker shared)
      : other_(work_on_other.channel()),
        work_on_other_(std::move(work_on_other)),
        spoke_last_(std::move(shared)) {}

  void on_added(context& ctx) override {
    ctx.channel().set_pause_when_unwritable(false);
    // A FIN that came earlier has passed the handlers already.
    input_ends_ = ctx.begin_work().input_closed().subscribe([this](const result<void>& how) {
      if (!how) return;
      other_.shutdown_output();
      work_on_other_.release();
    });
  }

  void on_read(context& ctx, bytes&& data) override {
    const bool is_bulk = data.size() >= tcp_channel::worth_splicing;
    other_.write(std::move(data));
    if (!is_bulk) return;
    tcp_channel* const from = tcp_channel::of(ctx.channel());
    tcp_channel* const to = tcp_channel::of(other_);
    if (from != nullptr && to != nullptr) from->splice_to(*to, ctx);
  }

  void on_read(context& /*ctx*/, any_message message) override { other_.write(std::move(message)); }

  /// This comes after a splice too.
  void on_read_complete(context& /*ctx*/) override { spoke_last_->store(this, std::memory_order_relaxed); }

  /// A channel that takes no more writes may keep the pause, because the other is about to end too.
  void on_writability_changed(context& ctx) override {
    pause_of_other_ = ctx.is_writable() ? read_pause() : other_.pause_reading();
  }

  void on_active(context& ctx) override { on_writability_changed(ctx); }

  /// A relay knows no requests. If all is silent and this peer has had its answer, the far one is told that
  /// no more will come, and still has its say. Any other pair has until the shutdown's deadline.
  void on_shutdown(context& ctx) override {
    constexpr auto silence = 1s;
    const auto relayed = [own = ctx.channel(), far = other_] { return own.sent_bytes() + far.sent_bytes(); };
    ctx.schedule_at_fixed_rate(silence, silence, [this, &ctx, relayed, before = relayed()]() mutable {
      const bool is_silent = std::exchange(before, relayed()) == relayed() &&
                             ctx.channel().queued_bytes() == 0 && other_.queued_bytes() == 0;
      if (is_silent && spoke_last_->load(std::memory_order_relaxed) != this) other_.shutdown_output();
    });
  }

  /// What comes for a channel that is closing cannot be delivered, and the sender must learn of it.
  void on_error(context& ctx, const error& failure) override {
    failure == errc::closed ? other_.fail(error(std::errc::broken_pipe, "relay")) : ctx.pass_error(failure);
  }

  /// Not `on_inactive`, which does not come if the channel ends during a handshake.
  void on_removed(context& ctx) override {
    ctx.channel().closed().on_complete(
        [other = other_, work = std::move(work_on_other_)](const result<void>& how) {
          how ? other.close() : other.fail(how.error());
        });
  }

 private:
  channel other_;
  work_token work_on_other_;  // Its FIN must not close it while this side may still send.
  last_speaker spoke_last_;
  read_pause pause_of_other_;
  subscription input_ends_;
};

}  // namespace

future<void> join(const channel& one, const channel& other) {
  if (one == other)
    return failed_future<void>(error(std::errc::invalid_argument, "join a channel to itself"));
  std::array<work_token, 2> work{one.begin_work(), other.begin_work()};
  const auto spoke_last = std::make_shared<std::atomic<const joiner*>>();
  const auto attach = [&](const channel& own, work_token work_on_far) {
    detail::channel_core::of(own).run_on_loop(
        [work = std::move(work_on_far), spoke_last](detail::channel_core& core) mutable {
          if (core.state() == channel_state::closed) return work.channel().fail(error(errc::closed, "join"));
          core.add(joiner(std::move(work), spoke_last));
        });
  };
  attach(one, std::move(work[1]));
  attach(other, std::move(work[0]));

  // Not `when_all`, which would tell of a failure while the other is still sending.
  const auto done = std::make_shared<promise<void>>(nullptr);
  one.closed().on_complete([done, other](const result<void>& first) {
    other.closed().on_complete(
        [done, first](const result<void>& second) { done->set_result(first ? second : first); });
  });
  return done->get_future();
}

}  // namespace sluice
