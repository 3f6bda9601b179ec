#include <sluice/proxy_protocol/receiver.hpp>

#include <sluice/base/require.hpp>
#include <sluice/channel/pipeline.hpp>

#include "proxy_protocol/formats.hpp"

namespace sluice::proxy_protocol {
namespace {

void refuse(context& ctx, const error& cause) {
  ctx.fail(cause);  // This gives `closed()` its cause, and no handler that takes the error can undo it.
  ctx.abort();
  ctx.pass_error(cause);
}

/// A peer that has gone has no address. HAProxy's health checks are that quick, and must not fill the log.
error distrust_of(const address& peer) {
  if (peer.kind() == address::family::none) return {std::errc::connection_reset, detail::reading};
  return {std::errc::permission_denied, detail::reading, "the peer is no trusted proxy"};
}

}  // namespace

receiver::receiver(receiver_options options) : options_(std::move(options)) {
  if (options_.trusted.has_value() == options_.insecure_trust_anybody)
    throw error(std::errc::invalid_argument, detail::reading, "set either trusted or insecure_trust_anybody");
  checked_timeout(options_.handshake_timeout, "handshake_timeout", detail::reading);
}

void receiver::on_active(context& ctx) {
  const address peer = ctx.channel().remote_address();
  if (options_.trusted && !options_.trusted->admits(peer)) return refuse(ctx, distrust_of(peer));
  ctx.schedule(options_.handshake_timeout,
               [&ctx] { refuse(ctx, error(std::errc::timed_out, detail::reading)); });
}

void receiver::on_read(context& ctx, bytes input) {
  input_.append(std::move(input));
  decoded<header> step = decode(input_, options_.max_length);
  if (step.failure) return refuse(ctx, *step.failure);
  step.message ? admit(ctx, std::move(*step.message)) : input_.shrink_to_fit();
}

void receiver::admit(context& ctx, header whole) {
  const channel connection = ctx.channel();
  try {
    if (whole.has_addresses()) connection.set_addresses(whole.destination, whole.source);
  } catch (const error& failure) {
    return refuse(ctx, failure);
  }
  connection.set(received, std::move(whole));
  output_.release(ctx);
  ctx.pipeline().remove(ctx);
}

/// A peer that has sent nothing only wanted to see the port open, and its end counts as a routine reset.
void receiver::on_input_closed(context& ctx) {
  if (input_.empty()) return;
  refuse(ctx,
         error(errc::truncated, detail::reading, "the input ended inside it").with_leftover(input_.view()));
}

void receiver::on_write(context& ctx, chain&& data) { output_.hold(ctx, std::move(data)); }

void receiver::on_write(context& ctx, output_mark mark) {
  output_.must_wait(mark) ? output_.hold(ctx, std::move(mark)) : ctx.pass_mark(std::move(mark));
}

void receiver::on_removed(context& ctx) {
  if (ctx.channel().state() == channel_state::closed) return;
  ctx.unread(std::move(input_));
  output_.release(ctx);
}

}  // namespace sluice::proxy_protocol
