#include "websocket/connection.hpp"

#include "websocket/close_payload.hpp"
#include "websocket/violation.hpp"
#include "websocket/window_bits.hpp"

namespace sluice::websocket::detail {
namespace {

std::unique_ptr<deflater> deflater_for(side sender, const std::optional<deflate_parameters>& agreed,
                                       int level) {
  if (!agreed) return nullptr;
  check_window_bits(*agreed);
  const deflate_terms terms = deflate_terms::for_sender(sender, *agreed);
  return deflater::can_keep_to(terms) ? std::make_unique<deflater>(terms, level) : nullptr;
}

std::unique_ptr<inflater> inflater_for(side sender, const std::optional<deflate_parameters>& agreed) {
  return agreed ? std::make_unique<inflater>(deflate_terms::for_sender(sender, *agreed)) : nullptr;
}

}  // namespace

connection::connection(side ours, const options& settings, const std::optional<deflate_parameters>& deflate)
    : writer_(ours, settings, deflater_for(ours, deflate, settings.compression_level)),
      reader_(peer_of(ours), message_assembler(settings, inflater_for(peer_of(ours), deflate))),
      heartbeat_(settings) {}

// Reading.

void connection::read(context& ctx, bytes input) {
  // An earlier handler may pass more on from inside a reply. That must wait behind the input in hand.
  if (is_reading_) return ctx.unread(std::move(input));
  heartbeat_.note_input();
  is_reading_ = true;
  writer_.frames().begin_batch(input.size());
  try {
    read_frames(ctx, input);
  } catch (const violation& found) {
    fail(ctx, found.code, found.failure);
  } catch (...) {
    fail(ctx, close_code::internal_error, error::from_current_exception("read a WebSocket frame"));
  }
  is_reading_ = false;
  writer_.frames().end_batch(ctx);
}

void connection::read_frames(context& ctx, bytes& input) {
  while (!input.empty() && !input_is_over_) {
    if (std::optional<control_frame> control = reader_.read_some(ctx, input)) obey(ctx, std::move(*control));
    reader_.yield_if_spent(ctx);
    if (!ctx.may_deliver() && !input_is_over_) return ctx.unread(std::move(input));
  }
}

void connection::obey(context& ctx, control_frame frame) {
  if (frame.code == opcode::pong) return ctx.pass_event(pong{frame.payload.to_string()});
  if (frame.code == opcode::ping) {
    owed_pong_ = std::move(frame.payload);
    return write_owed_pong(ctx);
  }
  close farewell = decode_close(std::move(frame.payload));
  peers_code_ = farewell.code;
  stop_reading();
  ctx.pass_event(std::move(farewell));
  ctx.end_input();
}

void connection::read_end(context& ctx) {
  if (input_is_over_) return;
  fail(ctx, close_code::protocol_error,
       error(errc::truncated, "read a WebSocket frame", "the connection ended with no close frame"));
}

void connection::stop_reading() noexcept {
  input_is_over_ = true;
  reader_.clear();
}

// Pings and pongs.

void connection::write_ping(context& ctx, const ping& question) {
  if (question.data.size() > longest_short_payload) {
    throw error(errc::too_long, "write a WebSocket ping", "it may hold at most 125 bytes");
  }
  if (!writer_.has_closed()) writer_.frames().write(ctx, {opcode::ping}, chain::copy_of(question.data));
}

void connection::write_owed_pong(context& ctx) {
  if (!owed_pong_ || writer_.has_closed()) return;
  frame_writer& frames = writer_.frames();
  if (frames.put_into_source(opcode::pong, *owed_pong_)) return owed_pong_.reset();
  if (has_room_for_pong(ctx)) frames.write(ctx, {opcode::pong}, *std::exchange(owed_pong_, std::nullopt));
}

/// A peer that takes nothing is owed only the answer to its latest ping (RFC 6455, section 5.5.3). One that
/// is merely behind gets its answers, even if the channel is never writable.
bool connection::has_room_for_pong(const context& ctx) {
  if (ctx.is_writable()) return true;
  const std::uint64_t sent = ctx.channel().sent_bytes();
  return ctx.channel().is_open() && std::exchange(sent_at_last_pong_, sent) != sent;
}

void connection::watch_peer(context& ctx) {
  if (heartbeat_.is_on()) ctx.schedule(heartbeat_.time_to_next_look(), [this, &ctx] { look_at_peer(ctx); });
}

void connection::look_at_peer(context& ctx) {
  if (input_is_over_ || !ctx.channel().is_open()) return;  // What follows has timeouts of its own.
  const heartbeat::verdict found = heartbeat_.look(ctx);
  if (found == heartbeat::verdict::give_up) {
    const error failure = heartbeat_.timed_out();
    ctx.fail(failure);  // This sets the cause, but would wait for the peer to take what is queued.
    ctx.pass_error(failure);
    return ctx.abort();
  }
  watch_peer(ctx);
  if (found == heartbeat::verdict::ping && !writer_.frames().put_into_source(opcode::ping, {}))
    write_ping(ctx, {});
}

// Ending. The close frame is written when the end of the output reaches the codec, and so behind all replies.

void connection::fail(context& ctx, std::uint16_t code, const error& failure) {
  stop_reading();
  failure_code_ = code;
  ctx.pass_error(failure);
  if (ctx.channel().is_open()) ctx.fail(failure);
}

/// A channel that fails gets a flush, but no `on_output_closing`.
void connection::flush(context& ctx) {
  if (failure_code_) writer_.write_close(ctx, encode_close({.code = *failure_code_}));
  writer_.frames().flush(ctx);
}

void connection::close_with(context& ctx, const close& farewell) {
  bytes payload = encode_close(farewell);
  if (!chosen_close_) chosen_close_ = std::move(payload);
  ctx.close();
}

void connection::write_close(context& ctx) {
  const std::uint16_t code =
      peers_code_.value_or(is_going_away_ ? close_code::going_away : close_code::normal);
  writer_.write_close(ctx, chosen_close_ ? std::move(*chosen_close_) : encode_close({.code = code}));
}

}  // namespace sluice::websocket::detail
