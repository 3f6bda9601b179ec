#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/ledger.hpp"

namespace sluice::test {

/// How a party ends its channel. The first leaves that to the peer's FIN or to a shutdown.
enum class ending : std::uint8_t { waits, half_closes, closes, fails, throws, aborts };

/// Where a party acts from.
enum class author : std::uint8_t { other_thread, loop_task, reply, handler_timer, late_reply };

enum class route : std::uint8_t { direct, relayed, in_process };

/// What the parties of one run have in common.
struct stage_set {
  bool was_harmed(const channel& either_end) const {
    return way == route::direct ? sim.was_harmed(either_end) : sim.was_harmed();
  }

  simulation& sim;
  future_tally& futures;
  scheduler* workers = nullptr;
  route way = one_of(sim, {route::direct, route::direct, route::direct, route::relayed, route::in_process});
  bool frames_by_line = sim.chance(0.5);
  bool pauses_for_long = sim.chance(0.1);
  std::size_t largest_message = one_of<std::size_t>(sim, {20, 300, 300, 3000, 40000});
  std::optional<duration> shutdown_began = {};
};

/// One end of a connection, which does all that a program may: from its handler, from its loop and from
/// other threads.
class party {
 public:
  party(stage_set& set, std::string name);

  void build(pipeline& handlers);

  /// Does one thing, at random. `ctx` is the last handler's, if that is the caller.
  void act(author by, context* ctx = nullptr);
  bool has_acts_left() const noexcept { return acts_left_ != 0; }

  /// Ends the channel as planned, unless that has been done.
  void end(context* ctx = nullptr);

  stage_set& set;
  const std::string name;
  party* peer = nullptr;
  ending plan;
  ledger written;
  channel connection;

  // What has happened.
  bool came_during_shutdown = false;
  bool has_written_source = false;
  bool has_ended = false;
  bool ended_first = false;  ///< Nothing else could have closed the channel by then.
  bool saw_fin = false;
  unsigned refusals = 0;
  std::optional<result<void>> outcome;
  duration closed_at;

 private:
  class last_handler;

  enum class deed : std::uint8_t {
    write,
    write_tracked,
    write_source,
    reply_late,
    flush,
    pause,
    hold,
    edit,
    await_room
  };

  bool may_close_by_itself() const;
  std::string next_message(author by, bool is_marked_as_work);
  void write(author by, context* ctx, bool is_marked_as_work);
  void write_tracked(author by);
  void write_source(author by);
  void reply_late(context& ctx);
  void pause();
  void edit();
  void add_middle_handler();
  void add_framer(pipeline& handlers, bool replaces);
  void keep_for_a_while(auto claim, duration longest);
  void note(const std::string& what) const { set.sim.note(name + " " + what); }

  std::vector<deed> deeds_;  // Each as many times as it is likely.
  std::size_t acts_left_;
  bool offloads_last_;
  bool offloads_others_;
  std::vector<std::string> removable_;
  unsigned handlers_added_ = 0;
  unsigned pauses_in_force_ = 0;
};

}  // namespace sluice::test
