#include "scenarios/party.hpp"

#include "scenarios/middle_handlers.hpp"

namespace sluice::test {

class party::last_handler final : public audited, public reader<bytes, std::string> {
 public:
  explicit last_handler(party& self) : audited(self.set.sim), self_(&self) {}

  void on_active(context& ctx) override {
    audited::on_active(ctx);
    act_in_callback(ctx);
  }

  void on_read(context& ctx, bytes message) override { take(ctx, message.view()); }
  void on_read(context& ctx, std::string message) override { take(ctx, message); }

  void on_input_closed(context& ctx) override {
    audited::on_input_closed(ctx);
    self_->saw_fin = true;
    act_in_callback(ctx);
  }

  void on_error(context& ctx, const error& failure) override {
    self_->note("gets the error: " + failure.message());
    failure == errc::closed ? (void)++self_->refusals : audited::on_error(ctx, failure);
  }

 private:
  void take(context& ctx, std::string_view message) {
    note_read();
    sim().check(self_->pauses_in_force_ == 0, self_->name + " gets no message during a pause");
    self_->peer->written.receive(message);
    act_in_callback(ctx);
  }

  void act_in_callback(context& ctx) {
    while (sim().chance(0.5)) {
      dawdle(sim());
      self_->act(author::reply, &ctx);
    }
    if (!sim().chance(0.2)) return;
    ctx.schedule(sim().random_duration(50ms), [this, &ctx] { self_->act(author::handler_timer, &ctx); });
  }

  party* self_;
};

party::party(stage_set& set, std::string name)
    : set(set),
      name(std::move(name)),
      plan(one_of(set.sim, {ending::waits, ending::waits, ending::half_closes, ending::half_closes,
                            ending::closes, ending::closes, ending::fails, ending::throws, ending::aborts})),
      written(set.sim, this->name),
      deeds_(6, deed::write),
      acts_left_(set.sim.random_size(60)),
      offloads_last_(set.sim.chance(0.3)),
      offloads_others_(set.sim.chance(0.3)) {
  for (const deed other : {deed::write_tracked, deed::write_source, deed::reply_late, deed::flush,
                           deed::pause, deed::hold, deed::edit, deed::await_room}) {
    deeds_.insert(deeds_.end(), one_of<std::size_t>(set.sim, {0, 0, 1, 4}), other);
  }
}

void party::build(pipeline& handlers) {
  connection = handlers.channel();
  came_during_shutdown = set.shutdown_began.has_value();
  set.futures.watch("closed", connection.closed()).on_complete([this](const result<void>& how) {
    note(how ? "has closed cleanly" : "has closed: " + how.error().message());
    outcome = how;
    closed_at = set.sim.elapsed();
  });
  add_framer(handlers, false);
  if (set.sim.chance(0.5)) handlers.add(string_decoder());
  offloads_last_ ? handlers.add("last", offload(*set.workers, last_handler(*this), {.high_water_mark = 2000}))
                 : handlers.add("last", last_handler(*this));
  while (set.sim.chance(0.3)) add_middle_handler();
}

void party::add_framer(pipeline& handlers, bool replaces) {
  const auto put = [&](auto framer) {
    replaces ? handlers.replace("framer", std::move(framer)) : handlers.add("framer", std::move(framer));
  };
  const auto place = [&](auto framer) {
    if (!offloads_others_ || !set.sim.chance(0.3)) return put(std::move(framer));
    note("offloads its framer");
    put(offload(*set.workers, std::move(framer)));
  };
  set.frames_by_line ? place(line_codec({.max_length = 50000})) : place(length_field_codec());
}

void party::act(author by, context* ctx) {
  if (!connection || acts_left_ == 0) return;
  --acts_left_;
  // Now and then a few more come after the end, which must be refused in the open.
  if (acts_left_ == 0 || (acts_left_ < 4 && set.sim.chance(0.1)))
    return end(by == author::reply ? ctx : nullptr);
  switch (deeds_[set.sim.random(0, deeds_.size() - 1)]) {
    case deed::write: return write(by, ctx, by == author::reply);
    case deed::write_tracked: return write_tracked(by);
    case deed::write_source: return write_source(by);
    case deed::reply_late: return by == author::reply ? reply_late(*ctx) : void();
    case deed::flush: return ctx != nullptr ? ctx->flush() : connection.flush();
    case deed::pause: return pause();
    case deed::hold: note("holds its writes"); return keep_for_a_while(connection.hold_writes(), 300ms);
    case deed::edit: return edit();
    case deed::await_room: {
      const future<void> room = set.futures.watch("writable", connection.writable());
      if (by == author::other_thread) room.wait();
    }
  }
}

void party::end(context* ctx) {
  if (!connection || has_ended || plan == ending::waits) return;
  if (plan == ending::throws && ctx == nullptr) plan = ending::fails;
  ended_first = !may_close_by_itself();
  has_ended = true;
  note("ends, in way " + std::to_string(std::to_underlying(plan)));
  const error cause(errc::malformed, "go on", "it was the plan to fail");
  switch (plan) {
    case ending::half_closes: return connection.shutdown_output();
    case ending::closes: return connection.close();
    case ending::fails: return connection.fail(cause);
    case ending::throws: throw cause;
    default: return connection.abort();
  }
}

bool party::may_close_by_itself() const {
  return peer->has_ended || set.shutdown_began || !connection.is_open() || set.was_harmed(connection);
}

std::string party::next_message(author by, bool is_marked_as_work) {
  const bool is_owed = !has_ended && (is_marked_as_work || !may_close_by_itself());
  note("writes " + std::to_string(written.count()) + (is_owed ? ", owed," : "") + " as author " +
       std::to_string(std::to_underlying(by)));
  return written.add(set.sim.random_size(set.largest_message), is_owed);
}

void party::write(author by, context* ctx, bool is_marked_as_work) {
  std::string message = next_message(by, is_marked_as_work);
  const auto put = [&](auto&& outbound) {
    ctx != nullptr ? ctx->write(std::forward<decltype(outbound)>(outbound))
                   : connection.write(std::forward<decltype(outbound)>(outbound));
  };
  switch (set.sim.random(0, 3)) {
    case 0: return put(std::string_view(message));
    case 1: return put(std::move(message));
    case 2: return put(bytes::copy_of(message));
    default: {
      const std::size_t cut = set.sim.random(0, message.size());
      chain parts = bytes::copy_of(message.substr(0, cut));
      return put(std::move(parts.append(bytes::wrap(message.substr(cut)))));
    }
  }
}

void party::write_tracked(author by) {
  const std::size_t number = written.count();
  const tracked_write begun = connection.write_tracked(
      next_message(by, by == author::reply), [this, last = write_progress{}](write_progress now) mutable {
        const write_progress before = std::exchange(last, now);
        const bool has_moved =
            before.sent < now.sent || (before.sent == now.sent && before.total != now.total);
        set.sim.check(has_moved && (now.total == 0 || now.sent <= now.total), "progress goes forward");
      });
  note("tracks " + std::to_string(number));
  set.futures.watch("a tracked write", begun.done()).on_complete([this, number](const result<void>& how) {
    note("learns of " + std::to_string(number) + ": " + (how ? "sent" : how.error().message()));
    how ? written.note_sent(number) : (void)++refusals;
  });
  if (!set.sim.chance(0.5)) return;
  const auto cancel = [this, number, begun] {
    if (begun.cancel()) written.note_withdrawn(number);
  };
  set.sim.chance(0.5) ? cancel() : (void)set.workers->schedule(set.sim.random_duration(50ms), cancel);
}

/// The framer makes a message of each piece.
void party::write_source(author by) {
  has_written_source = true;
  std::deque<std::string> pieces;
  for (std::size_t left = set.sim.random_size(4); left != 0; --left)
    pieces.push_back(next_message(by, by == author::reply));
  connection.write(source([pieces = std::move(pieces)](std::size_t /*most*/) mutable {
    if (pieces.empty()) return bytes();
    bytes oldest = bytes::copy_of(pieces.front());
    pieces.pop_front();
    return oldest;
  }));
}

void party::reply_late(context& ctx) {
  note("begins work");
  (*set.workers).schedule(set.sim.random_duration(500ms), [this, work = ctx.begin_work()] {
    write(author::late_reply, nullptr, true);
  });
}

void party::keep_for_a_while(auto claim, duration longest) {
  set.workers->schedule(set.sim.random_duration(longest), [claim = std::move(claim)] {});
}

void party::pause() {
  // A pause from another thread takes effect when the loop has heard of it.
  const bool is_in_force = offloads_last_ || connection.loop().in_loop();
  note("pauses");
  read_pause claim = connection.pause_reading();
  if (is_in_force) ++pauses_in_force_;
  const auto lift = [this, is_in_force](read_pause* ended) {
    note("ends a pause");
    if (is_in_force) --pauses_in_force_;
    delete ended;
  };
  keep_for_a_while(std::shared_ptr<read_pause>(new read_pause(std::move(claim)), lift),
                   set.pauses_for_long ? duration(100s) : duration(300ms));
}

void party::edit() {
  if (connection.state() == channel_state::closed) return;
  const std::uint64_t choice = set.sim.random(0, 4);
  if (choice == 0) {
    note("replaces its framer");
    add_framer(connection.pipeline(), true);
  } else if (choice <= 2 && !removable_.empty()) {
    std::swap(removable_[set.sim.random(0, removable_.size() - 1)], removable_.back());
    const std::string label = std::move(removable_.back());
    removable_.pop_back();
    note("removes " + label);
    connection.pipeline().remove(label);
  } else {
    add_middle_handler();
  }
}

void party::add_middle_handler() {
  std::string label;
  const auto put = [&](auto added) {
    const std::uint64_t where = set.sim.random(0, 2);
    note("adds " + label + " in place " + std::to_string(where));
    if (where == 0) connection.pipeline().add_first(label, std::move(added));
    if (where == 1) connection.pipeline().add_after("framer", label, std::move(added));
    if (where == 2) connection.pipeline().add_before("last", label, std::move(added));
  };
  const auto place = [&]<class Handler>(std::type_identity<Handler> /*type*/, const std::string& kind) {
    // An edit from another thread takes effect later, and only then may the loop undo it.
    struct announced : Handler {
      explicit announced(party& owner) : Handler(owner.set.sim), owner(&owner) {}
      void on_added(context& ctx) override {
        Handler::on_added(ctx);
        owner->removable_.emplace_back(ctx.name());
      }
      party* owner;
    };
    const bool is_offloaded = offloads_others_ && set.sim.chance(0.5);
    label = (is_offloaded ? "offloaded " : "") + kind + " " + std::to_string(++handlers_added_);
    is_offloaded ? put(offload(*set.workers, announced(*this))) : put(announced(*this));
  };
  switch (set.sim.random(0, 2)) {
    case 0: return place(std::type_identity<read_tap>(), "read tap");
    case 1: return place(std::type_identity<two_way_tap>(), "two-way tap");
    default: return place(std::type_identity<batcher>(), "batcher");
  }
}

}  // namespace sluice::test
