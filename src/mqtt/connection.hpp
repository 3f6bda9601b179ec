#pragma once

#include <map>
#include <optional>

#include <sluice/mqtt/codec.hpp>

#include "mqtt/bare_step.hpp"
#include "mqtt/keep_alive.hpp"
#include "mqtt/packet_reader.hpp"
#include "mqtt/publish_writer.hpp"
#include "mqtt/terms.hpp"

namespace sluice::mqtt::detail {

/// All that a `codec` keeps and does.
class connection {
 public:
  connection(side ours, const options& settings);

  void start(context& ctx);

  void read(context& ctx, bytes& input);
  void read_end(context& ctx, bytes& leftover, bool is_new);

  void write(context& ctx, const publish& message);
  void write(context& ctx, const prepared& message);
  void write(context& ctx, packet&& any);
  template <packet_type Type>
  void write_step(context& ctx, delivery_step<Type>&& step);
  void flush(context& ctx);
  void write_last(context& ctx);
  void note_shutdown() noexcept { is_shutting_down_ = true; }

 private:
  bool try_to_read(context& ctx, bytes& input);
  bool read_one(context& ctx, bytes& input);
  bool discard(bytes& input);
  void refuse_large(context& ctx, std::size_t size);
  void resolve_alias(publish& message);
  bool read_bare_step(context& ctx, bytes& input);
  void read_other(context& ctx, const fixed_header& header, bytes& input);
  void end_input(context& ctx);

  publish_writer begin_publish();
  void announce_limit(properties& said) const;
  void send(context& ctx, packet& any);
  void say_farewell(context& ctx, reason why, properties details);

  void fail(context& ctx, const error& failure);
  void watch_peer(context& ctx);
  void look_later(context& ctx);
  void look_at_peer(context& ctx);

  side ours_;
  duration handshake_timeout_;
  terms terms_;
  keep_alive keep_alive_;
  timer next_look_;
  std::map<std::uint16_t, shared_bytes> aliases_;
  std::size_t left_to_skip_ = 0;

  /// What the peer is told if the channel ends now.
  std::optional<error> failure_;
  bool input_is_over_ = false;
  bool output_is_over_ = false;
  bool peer_has_left_ = false;
  bool is_shutting_down_ = false;
};

template <packet_type Type>
void connection::write_step(context& ctx, delivery_step<Type>&& step) {
  if (!bare_step::stands_for(step) || output_is_over_ ||
      terms_.of(peer_of(ours_)).max_packet < bare_step::size) [[unlikely]] {
    return write(ctx, packet(std::move(step)));
  }
  terms_.check_turn(Type, ours_);
  keep_alive_.note_output();
  ctx.write(bare_step{Type, step.id}.encode());
}

}  // namespace sluice::mqtt::detail
