// The way of a source through a channel.

#include <algorithm>

#include "channel/offload/offload_link.hpp"
#include "channel/pacer.hpp"

namespace sluice::detail {

void pacer::on_write(context& ctx, any_message message) {
  if (auto* data = message.get_if<chain>()) unpin(*data);
  keep(ctx, message.reference());
}

void pacer::keep(context& ctx, message_ref message) {
  held_ += waiting_.emplace_back(message).size_hint();
  ctx.set_held_bytes(held_);
}

bool pacer::has_writes() const {
  return std::ranges::any_of(
      waiting_, [](const stored_message& each) { return each.get_if<output_mark>() == nullptr; });
}

void pacer::emit_next(context& ctx, std::size_t piece_size, bool has_failed) {
  has_flushed = false;
  auto* const streamed = waiting_.front().get_if<source>();
  // A channel that fails sends the replies that were complete. A file is one, but a source may never end.
  has_hole_ |= has_failed && streamed != nullptr && streamed->as_file() == nullptr;
  if (streamed != nullptr && !has_hole_) {
    if (bytes piece = streamed->read(piece_size); !piece.empty()) return ctx.write(std::move(piece));
  }
  const stored_message oldest = std::move(waiting_.front());
  waiting_.pop_front();
  ctx.set_held_bytes(held_ -= oldest.size_hint());
  if (auto* mark = oldest.get_if<output_mark>()) return ctx.pass_mark(std::move(*mark));
  if (streamed == nullptr && !has_hole_) ctx.write(any_message(oldest.reference()));
}

void channel_core::route_source(context* start, message_ref message) {
  context* taker = start;
  for (; taker != nullptr; taker = taker->previous_) {
    if (taker->removed_ || !taker->is_writer()) continue;
    const context& deciding = taker->is_bridge_ ? offload_link::behind(*taker).offloaded() : *taker;
    if (handler_list::declared_write<source>(deciding) != nullptr) {
      const handler_list::target next = handler_list::find_writer(taker, message.type);
      return next.via->deliver(*taker, message);
    }
    const bool takes_bytes =
        taker->is_bridge_ || handler_list::find_writer(taker, &message_type_of<chain>).ctx == taker;
    if (takes_bytes) break;
  }
  if (taker == nullptr && intercepts(message)) return;
  const file* const whole = any_message(message).get_if<source>()->as_file();
  if (taker == nullptr && whole != nullptr && sends_files()) {
    return whole->size() != 0 ? queue_parcel(message, whole->size()) : void();
  }
  node_pointer node = make_node({}, pacer());
  node->gate_ = this;
  context& added = handlers_.insert_before(handlers_.after(taker), std::move(node));
  extras().pacers.push_back({.ctx = &added, .handler = &dynamic_cast<pacer&>(added.handler())});
  defer();
  handler_list::declared_write<source>(added)->deliver(added, message);
}

bool channel_core::is_pacer(const context* ctx) const noexcept {
  const channel_extras* more = extras_if_any();
  return more != nullptr && std::ranges::count(more->pacers, ctx, &placed_pacer::ctx) != 0;
}

/// What a pacer holds has passed the place where a new handler goes, and must not meet that.
context* channel_core::skip_pacers(context* previous) const noexcept {
  while (is_pacer(handlers_.live_after(previous))) previous = handlers_.live_after(previous);
  return previous;
}

std::size_t channel_core::held_before(const context& ctx) noexcept {
  std::size_t held = 0;
  for (const context* each = ctx.previous_; each != nullptr; each = each->previous_)
    held += each->held_bytes_;
  return held;
}

bool channel_core::takes_held_output() const noexcept {
  return takes_handlers_output() && !extras_if_any()->write_failed;
}

bool channel_core::has_room_before(const context& ctx) const noexcept {
  return takes_held_output() && queued_charge() + held_before(ctx) <= options().high_water_mark;
}

void channel_core::pace_output() {
  // By index, because what one pacer emits can call for another.
  std::vector<placed_pacer>& pacers = extras().pacers;
  for (std::size_t index = 0; index < pacers.size();) {
    context& ctx = *pacers[index].ctx;
    pacer& paced = *pacers[index].handler;
    if (has_room_before(ctx)) pace(ctx, paced);
    if (paced.is_needed() && takes_held_output()) {
      // Handlers that wait for more before they emit would otherwise wait for ever.
      const bool waits_for_handlers = !paced.empty() && !has_room_before(ctx) && held_before(ctx) != 0;
      if (waits_for_handlers && !std::exchange(paced.has_flushed, true)) flush(ctx.previous_);
      ++index;
      continue;
    }
    if (paced.has_writes() && !extras().write_failed) log_refused_write();
    pacers.erase(std::ranges::find(pacers, &ctx, &placed_pacer::ctx));
    remove_handler(ctx);
  }
}

void channel_core::pace(context& ctx, pacer& paced) {
  // A handler that swallows its input must not keep the other channels waiting.
  constexpr unsigned most_in_a_turn = 64;
  const std::size_t piece_size = std::clamp<std::size_t>(options().high_water_mark, 1 << 10, 64 << 10);
  const std::size_t charge_before = queue_.charge();
  writing_ = true;
  try {
    for (unsigned done = 0; done < most_in_a_turn && !paced.empty() && has_room_before(ctx); ++done) {
      paced.emit_next(ctx, piece_size, has_failed());
    }
  } catch (...) {
    fail_with_hole(error::from_current_exception("write a source"));
  }
  writing_ = false;
  finish_write(charge_before);
}

}  // namespace sluice::detail
