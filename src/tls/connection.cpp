// A connection once its handshake is done.

#include "tls/connection.hpp"

namespace sluice::tls::detail {

void connection::read(context& ctx, bytes input) {
  if (can_decrypt()) [[likely]] {
    decrypt(ctx, std::move(input));
  } else if (state_ == state::shaking_hands) {
    shake_hands(ctx, std::move(input));
  } else if (state_ == state::sniffing) {
    sniff(ctx, input);
  }
}

void connection::decrypt(context& ctx, bytes input) {
  if (input_has_ended_) return;  // RFC 8446 says to ignore what follows close_notify.
  engine::plaintext read = engine_->decrypt(std::move(input));
  input_has_ended_ = read.has_ended;
  // After a bad record OpenSSL encrypts nothing more, so the answers to what came before it are lost.
  if (read.failure || engine_->is_amid_message()) [[unlikely]] {
    state_ = read.failure ? state::failed : state::amid_message;
    if (!held_) held_ = std::make_unique<held_output>();
  }
  emit(ctx);
  if (state_ == state::amid_message && !engine_->is_amid_message()) release_held(ctx, state::secure);
  if (!read.data.empty()) ctx.pass(bytes(std::move(read.data)));
  if (read.failure) give_up(ctx, *read.failure);
  if (read.has_ended) ctx.end_input();
}

void connection::end_input(context& ctx) {
  if (state_ == state::sniffing) {
    go_plain(ctx);
    ctx.end_input();  // This completes the batch of the first bytes.
  }
  if (can_decrypt() && !input_has_ended_) ctx.pass_input_error(error(errc::cut, "read TLS"));
}

void connection::send(context& ctx, chain data) {
  if (state_ == state::plain) return ctx.write(std::move(data));
  if (state_ != state::secure) throw error(std::errc::broken_pipe, "write TLS", "the connection has failed");
  // In steps, so that a huge write needs no huge block, and frees its parts as it goes.
  constexpr std::size_t step = 15 * full_record;
  chain records;
  while (!data.empty()) {
    filler_.add(data.size() > step ? data.take(step) : std::exchange(data, {}), *engine_);
    records.append(engine_->take_output());
  }
  if (!filler_.empty()) ctx.flush_soon();
  if (!records.empty()) ctx.write(std::move(records));
}

void connection::flush(context& ctx) {
  if (state_ != state::secure) return;
  filler_.flush(*engine_);
  emit(ctx);
}

void connection::send(context& ctx, output_mark mark) {
  flush(ctx);
  if (mark.ends_output() && !output_has_ended_) {
    if (ends_cleanly_ && state_ == state::secure) {
      engine_->notify_close();
      emit(ctx);
    }
    output_has_ended_ = true;
  }
  ctx.pass_mark(std::move(mark));
}

void connection::emit(context& ctx) {
  if (buffer output = engine_->take_output(); !output.empty() && !output_has_ended_)
    ctx.write(std::move(output));
}

void connection::give_up(context& ctx, const error& cause) {
  flush(ctx);
  state_ = state::failed;
  ctx.fail(cause);  // First, so that a handler which answers errors with a close cannot hide it.
  ctx.pass_error(cause);
  release_held(ctx, state::failed);
}

void connection::leave(context& ctx) {
  if (state_ == state::plain || ctx.channel().state() == channel_state::closed) return;
  // Not `fail`, which would let other handlers' last writes out in the clear.
  ctx.pass_error(
      error(std::errc::operation_not_permitted, "remove tls::codec", "a secure channel stays secure"));
  ctx.abort();
}

}  // namespace sluice::tls::detail
