#include <sluice/socks/server_codec.hpp>

#include <sluice/base/require.hpp>
#include <sluice/channel/pipeline.hpp>

#include "socks/wire.hpp"

namespace sluice::socks {
namespace {

constexpr std::string_view serving = "serve SOCKS5";

}  // namespace

server_codec::server_codec(const server_options& options)
    : decoder_driver(wire::longest_message),
      timeout_(checked_timeout(options.handshake_timeout, "handshake_timeout", serving)) {}

void server_codec::on_active(context& ctx) {
  deadline_ = ctx.schedule(timeout_, [this, &ctx] {
    if (ctx.channel().is_open())
      give_up(ctx, error(std::errc::timed_out, serving, "no request has come in time"));
  });
}

void server_codec::decode_all(context& ctx, bytes& input) {
  try {
    while (!input.empty() && stage_ != stage::over && read_next(ctx, input) && ctx.may_deliver()) {
    }
  } catch (const error& cause) {
    give_up(ctx, error(cause.code(), serving, cause.message()));
  }
  if (stage_ == stage::over && !ctx.is_removed()) input = {};
  if (!ctx.may_deliver()) ctx.unread(std::exchange(input, {}));
}

/// Returns whether it has passed a message on.
bool server_codec::read_next(context& ctx, bytes& input) {
  const auto pass = [&](auto message, std::uint8_t answers) {
    if (!message) return false;
    answers_due_ = answers;
    ctx.suspend_input();
    ctx.pass(std::move(*message));
    return true;
  };
  if (answers_due_ != 0) {
    ctx.suspend_input();  // Again, since a handler has resumed it.
    return false;
  }
  if (stage_ == stage::greeting) return pass(wire::take_greeting(input), 1);
  if (stage_ == stage::login) return pass(wire::take_login(input), 1);
  std::optional<request> asked = take_request(ctx, input);
  if (asked) deadline_.cancel();
  const std::uint8_t replies = asked && asked->command == command::bind ? 2 : 1;
  return pass(std::move(asked), replies);
}

/// The protocol has a reply for a request that cannot be understood, if it is of this version at least.
std::optional<request> server_codec::take_request(context& ctx, bytes& input) {
  try {
    return wire::take_request(input);
  } catch (const error& cause) {
    if (cause == errc::malformed) throw;
    ctx.write(wire::encode(reply::to_connect(std::unexpected(cause))));
    go_on(ctx, stage::over);
    ctx.pass_error(error(errc::malformed, serving, cause.message()));
    return std::nullopt;
  }
}

/// The driver's own error would carry the bytes, which may be most of a password.
void server_codec::decode_end(context& ctx, bytes& leftover, bool /*is_new*/) {
  if (std::exchange(leftover, {}).empty()) return;
  give_up(ctx, error(errc::truncated, serving, "the input ended inside a message"));
}

void server_codec::on_write(context& ctx, method_choice choice) {
  send_answer(ctx, stage::greeting, wire::encode(choice));
  if (choice.method == method::none_acceptable) return go_on(ctx, stage::over);
  go_on(ctx, choice.method == method::password ? stage::login : stage::request);
}

void server_codec::on_write(context& ctx, login_verdict verdict) {
  send_answer(ctx, stage::login, wire::encode(verdict));
  go_on(ctx, verdict.is_accepted ? stage::request : stage::over);
}

void server_codec::on_write(context& ctx, reply answer) {
  send_answer(ctx, stage::request, wire::encode(answer));
  if (answer.code != reply_code::succeeded) return go_on(ctx, stage::over);
  if (answers_due_ == 0) ctx.pipeline().remove(ctx);
}

void server_codec::send_answer(context& ctx, stage to, buffer encoded) {
  if (stage_ != to || answers_due_ == 0)
    throw error(std::errc::invalid_argument, serving, "this answer is not the one that the client waits for");
  --answers_due_;
  ctx.write(std::move(encoded));
}

void server_codec::go_on(context& ctx, stage next) {
  stage_ = next;
  next == stage::over ? ctx.close() : ctx.resume_input();
}

void server_codec::give_up(context& ctx, const error& cause) {
  stage_ = stage::over;
  ctx.pass_error(cause);
  ctx.fail(cause);
}

}  // namespace sluice::socks
