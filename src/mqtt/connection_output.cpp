#include <algorithm>

#include <sluice/mqtt/wire.hpp>

#include "mqtt/connection.hpp"

namespace sluice::mqtt::detail {
namespace {

[[noreturn, gnu::cold]] void refuse_late_write() { throw error(errc::closed, "write an MQTT packet"); }

/// What a packet must do without if it is too large for the peer.
void drop_diagnostics(packet& any) {
  std::visit(
      []<class Packet>(Packet& one) {
        if constexpr (requires { one.reason; } || requires { one.reasons; })
          one.properties.remove(property::reason_string).remove(property::user);
      },
      any);
}

}  // namespace

inline publish_writer connection::begin_publish() {
  if (output_is_over_) refuse_late_write();
  terms_.check_turn(packet_type::publish, ours_);
  return {terms_.spoken(), terms_.of(peer_of(ours_)).max_packet};
}

void connection::write(context& ctx, const publish& message) {
  const publish_writer out = begin_publish();
  check(message, terms_.spoken());
  if (!message.properties.empty()) terms_.check(message.properties, ours_);
  out.write(ctx, message);
  keep_alive_.note_output();
}

void connection::write(context& ctx, const prepared& message) {
  const publish_writer out = begin_publish();
  if (ours_ == side::client) terms_.check(message.to_publish().properties, ours_);
  out.write(ctx, message);
  keep_alive_.note_output();
}

void connection::write(context& ctx, packet&& any) {
  if (output_is_over_) refuse_late_write();
  const bool is_old = terms_.spoken() != version::v5;
  bool is_last = false;
  bool has_no_packet = false;
  if (auto* request = std::get_if<connect>(&any)) {
    announce_limit(request->properties);
  } else if (auto* answer = std::get_if<connack>(&any)) {
    is_last = is_failure(answer->reason);
    has_no_packet = is_old && !return_code_for(answer->reason);
    if (!is_last) announce_limit(answer->properties);
  } else if (const auto* farewell = std::get_if<disconnect>(&any)) {
    is_last = true;
    has_no_packet = ours_ == side::server ? is_old || !terms_.is_accepted()
                                          : is_old && farewell->reason != reason::success;
  }

  const packet_type type = type_of(any);
  if (!has_no_packet || type == packet_type::connack) terms_.check_turn(type, ours_);
  if (!has_no_packet) send(ctx, any);
  if (is_last) {
    input_is_over_ = output_is_over_ = true;
    return ctx.close();
  }
  const bool opens = type == packet_type::connect || type == packet_type::connack;
  if (!opens && (type != packet_type::auth || terms_.is_accepted())) return;
  watch_peer(ctx);
  if (ours_ == side::server) ctx.resume_input();
}

void connection::announce_limit(properties& said) const {
  const std::size_t limit = terms_.of(ours_).max_packet;
  if (!said.contains(property::maximum_packet_size) && limit < whole_size(largest_integer))
    said.add(property::maximum_packet_size, static_cast<std::uint32_t>(limit));
}

void connection::send(context& ctx, packet& any) {
  const std::size_t limit = terms_.of(peer_of(ours_)).max_packet;
  bytes encoded = serialize(any, terms_.spoken());
  if (encoded.size() > limit) {
    drop_diagnostics(any);
    encoded = serialize(any, terms_.spoken());
    expect(encoded.size() <= limit, reason::packet_too_large, "a packet is larger than the peer takes");
  }
  terms_.check(any, ours_);
  terms_.note(any);
  keep_alive_.note_output();
  ctx.write(std::move(encoded));
}

/// A channel that fails gets a flush, but no `on_output_closing`.
void connection::flush(context& ctx) {
  if (!failure_ || output_is_over_) return;
  output_is_over_ = true;
  if (failure_->code().category() != error_category()) return;
  say_farewell(ctx, static_cast<reason>(failure_->code().value()),
               {{property::reason_string, failure_->message()}});
}

void connection::write_last(context& ctx) {
  if (std::exchange(output_is_over_, true) || peer_has_left_ || !terms_.has_connect()) return;
  if (ours_ == side::client) return say_farewell(ctx, reason::success, {});
  if (!terms_.is_accepted()) return say_farewell(ctx, reason::server_unavailable, {});
  say_farewell(ctx, is_shutting_down_ ? reason::server_shutting_down : reason::success, {});
}

/// In whichever packet can say that now, if any can.
void connection::say_farewell(context& ctx, reason why, properties details) {
  constexpr std::size_t largest_bare_farewell = 5;
  if (terms_.of(peer_of(ours_)).max_packet < largest_bare_farewell) return;
  const bool is_old = terms_.spoken() != version::v5;
  packet last = disconnect{.reason = why, .properties = details};
  if (ours_ == side::server && !terms_.is_accepted()) {
    if (is_old ? !return_code_for(why) : !may_have(packet_type::connack, why)) return;
    last = connack{.reason = why, .properties = std::move(details)};
  } else if (is_old ? ours_ == side::server || why != reason::success
                    : ours_ == side::client && why == reason::keep_alive_timeout) {
    return;
  }
  send(ctx, last);
}

}  // namespace sluice::mqtt::detail
