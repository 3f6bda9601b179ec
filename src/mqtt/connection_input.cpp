#include <algorithm>

#include "mqtt/connection.hpp"

namespace sluice::mqtt::detail {

void connection::read(context& ctx, bytes& input) {
  keep_alive_.note_input();
  while (!input.empty() && try_to_read(ctx, input)) {
    if (!ctx.may_deliver()) return ctx.unread(std::exchange(input, {}));
  }
}

void connection::read_end(context& ctx, bytes& leftover, bool is_new) {
  for (bool goes_on = is_new; goes_on && !leftover.empty() && !ctx.is_removed();)
    goes_on = try_to_read(ctx, leftover);
  input_is_over_ = peer_has_left_ = true;
}

/// Returns false if it needs more input.
[[gnu::always_inline]] inline bool connection::try_to_read(context& ctx, bytes& input) {
  try {
    return input_is_over_ || left_to_skip_ != 0 ? discard(input) : read_one(ctx, input);
  } catch (const error& violation) {
    input = {};
    fail(ctx, violation);
    return false;
  }
}

bool connection::discard(bytes& input) {
  const std::size_t count = input_is_over_ ? input.size() : std::min(left_to_skip_, input.size());
  input.skip(count);
  left_to_skip_ -= std::min(count, left_to_skip_);
  return true;
}

[[gnu::always_inline]] inline bool connection::read_one(context& ctx, bytes& input) {
  terms_.check_turn(type_in(input.peek<std::uint8_t>()), peer_of(ours_));
  const fixed_header header(input.view());
  if (!header.is_complete()) return false;
  if (header.packet_size() > terms_.of(ours_).max_packet) [[unlikely]] {
    refuse_large(ctx, header.packet_size());
    return true;
  }
  if (header.packet_size() > input.size()) return false;
  if (header.type() != packet_type::publish) {
    if (!read_bare_step(ctx, input)) read_other(ctx, header, input);
    return true;
  }
  publish message = read_publish(header.first_byte, header.body_in(input, terms_.spoken()), terms_.spoken());
  if (!message.properties.empty()) {
    terms_.check(message.properties, peer_of(ours_));
    resolve_alias(message);
  }
  input.skip(header.packet_size());
  ctx.pass(std::move(message));
  return true;
}

/// A handler that takes the error has the packet skipped.
void connection::refuse_large(context& ctx, std::size_t size) {
  const error failure(reason::packet_too_large, "MQTT",
                      "a packet is over " + std::to_string(terms_.of(ours_).max_packet) + " bytes");
  if (!terms_.is_accepted()) return fail(ctx, failure);
  left_to_skip_ = size;
  failure_ = failure;
  ctx.pass_error(failure);
  if (!ctx.channel().is_open()) return;
  failure_.reset();
  if (output_is_over_) ctx.fail(failure);  // A handler's flush has let the farewell out.
}

/// MQTT 5, section 3.3.4.
void connection::resolve_alias(publish& message) {
  const std::optional<std::uint16_t> alias = message.properties.find(property::topic_alias);
  if (!alias) return;
  shared_bytes& topic = aliases_[*alias];
  if (!message.topic.empty()) topic = message.topic.copy();
  expect(!topic.empty(), reason::protocol_error, "a topic alias stands for nothing yet");
  message.topic = topic;
  message.properties.remove(property::topic_alias);
}

bool connection::read_bare_step(context& ctx, bytes& input) {
  const std::optional<bare_step> step = bare_step::peek(input);
  if (!step) return false;
  input.skip(bare_step::size);
  switch (step->type) {
    case packet_type::puback: ctx.pass(puback{.id = step->id}); break;
    case packet_type::pubrec: ctx.pass(pubrec{.id = step->id}); break;
    case packet_type::pubrel: ctx.pass(pubrel{.id = step->id}); break;
    default: ctx.pass(pubcomp{.id = step->id});
  }
  return true;
}

[[gnu::noinline]] void connection::read_other(context& ctx, const fixed_header& header, bytes& input) {
  if (header.type() == packet_type::connect) terms_.speak(version_asked_by(header, input));
  packet any = read_packet(header, input, terms_.spoken());
  terms_.check(any, peer_of(ours_));
  terms_.note(any);
  input.skip(header.packet_size());

  std::visit(
      [&]<class Packet>(Packet& one) {
        if constexpr (std::same_as<Packet, connect> || std::same_as<Packet, auth>) {
          if (ours_ == side::server && !terms_.is_accepted()) ctx.suspend_input();
          ctx.pass(std::move(one));
        } else if constexpr (std::same_as<Packet, connack>) {
          const bool is_refusal = is_failure(one.reason);
          if (!is_refusal) watch_peer(ctx);
          peer_has_left_ = is_refusal;
          ctx.pass(std::move(one));
          if (is_refusal) end_input(ctx);
        } else if constexpr (std::same_as<Packet, disconnect>) {
          peer_has_left_ = true;
          ctx.pass_event(std::move(one));
          end_input(ctx);
        } else if constexpr (std::is_empty_v<Packet>) {
          if (ours_ == side::server && !output_is_over_) write(ctx, pingresp());
          ctx.pass_event(one);
        } else {
          ctx.pass(std::move(one));
        }
      },
      any);
}

void connection::end_input(context& ctx) {
  input_is_over_ = true;
  if (!ctx.is_removed()) ctx.end_input();
}

}  // namespace sluice::mqtt::detail
