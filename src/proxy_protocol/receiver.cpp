#include <sluice/proxy_protocol/receiver.hpp>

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

void receiver::on_active(context& ctx) {
  const address peer = ctx.channel().remote_address();
  if (options_.trusted && !options_.trusted->admits(peer)) return refuse(ctx, distrust_of(peer));
  ctx.schedule(options_.timeout, [&ctx] { refuse(ctx, error(std::errc::timed_out, detail::reading)); });
}

void receiver::on_read(context& ctx, bytes input) {
  input_ = input_.empty() ? std::move(input) : bytes(std::move(buffer(std::move(input_)).write(input)));
  decoded<header> step = parse(input_, options_.max_length);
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
  release_output(ctx);
  ctx.pipeline().remove(ctx);
}

/// A peer that has sent nothing only wanted to see the port open, and its end counts as a routine reset.
void receiver::on_input_closed(context& ctx) {
  if (input_.empty()) return;
  refuse(ctx,
         error(errc::truncated, detail::reading, "the input ended inside it").with_leftover(input_.view()));
}

void receiver::on_write(context& ctx, chain&& data) {
  if (output_.empty() || !std::holds_alternative<chain>(output_.back())) output_.emplace_back(chain());
  output_size_ += data.size();
  std::get<chain>(output_.back()).append_compactly(std::move(data));
  ctx.set_held_bytes(output_size_);
}

void receiver::on_write(context& ctx, output_mark mark) {
  output_.empty() ? ctx.pass_mark(std::move(mark)) : (void)output_.emplace_back(std::move(mark));
}

/// A write can call back into this handler. What that adds waits its turn.
void receiver::release_output(context& ctx) {
  while (!output_.empty()) {
    std::variant<chain, output_mark> oldest = std::move(output_.front());
    output_.pop_front();
    auto* const mark = std::get_if<output_mark>(&oldest);
    mark != nullptr ? ctx.pass_mark(std::move(*mark)) : ctx.write(std::move(std::get<chain>(oldest)));
  }
}

void receiver::on_removed(context& ctx) {
  if (ctx.channel().state() == channel_state::closed) return;
  ctx.unread(std::move(input_));
  release_output(ctx);
}

}  // namespace sluice::proxy_protocol
