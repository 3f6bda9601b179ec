#include <sluice/socks/client_codec.hpp>

#include <sluice/channel/pipeline.hpp>

#include "socks/wire.hpp"

namespace sluice::socks {
namespace {

constexpr std::string_view reading_answer = "read a SOCKS5 answer";

bool refuses(method_choice choice) { return choice.method == method::none_acceptable; }
bool refuses(login_verdict verdict) { return !verdict.is_accepted; }
bool refuses(const reply& answer) { return answer.code != reply_code::succeeded; }

}  // namespace

client_codec::client_codec() : decoder_driver(wire::longest_message) {}

void client_codec::on_write(context& ctx, greeting offer) {
  ctx.write(wire::encode(offer));
  awaited_.push_back(answer::method_choice);
}

void client_codec::on_write(context& ctx, login credentials) {
  ctx.write(wire::encode(credentials));
  awaited_.push_back(answer::login_verdict);
}

void client_codec::on_write(context& ctx, request asked) {
  ctx.write(wire::encode(asked));
  if (asked.command == command::bind) awaited_.push_back(answer::first_reply);
  awaited_.push_back(answer::last_reply);
}

void client_codec::decode_all(context& ctx, bytes& input) {
  try {
    while (!input.empty() && !is_over_ && read_next(ctx, input) && ctx.may_deliver()) {
    }
  } catch (const error& cause) {
    give_up(ctx, error(errc::malformed, reading_answer, cause.message()));
  }
  if (is_over_ && !ctx.is_removed()) input = {};
  if (!ctx.may_deliver()) ctx.unread(std::exchange(input, {}));
}

/// Returns whether it has passed a message on.
bool client_codec::read_next(context& ctx, bytes& input) {
  if (awaited_.empty()) throw error(errc::malformed, "", "nothing was asked");
  const answer next = awaited_.front();
  const auto pass = [&](auto message) {
    if (!message) return false;
    awaited_.erase(awaited_.begin());
    is_over_ = refuses(*message);
    // First, so that the handler which gets the reply can put the next protocol's handlers anywhere.
    if (next == answer::last_reply && !is_over_) ctx.pipeline().remove(ctx);
    ctx.pass(std::move(*message));
    return true;
  };
  if (next == answer::method_choice) return pass(wire::take_method_choice(input));
  if (next == answer::login_verdict) return pass(wire::take_login_verdict(input));
  return pass(wire::take_reply(input));
}

void client_codec::decode_end(context& ctx, bytes& leftover, bool /*is_new*/) {
  leftover = {};
  if (is_over_ || awaited_.empty()) return;
  give_up(ctx, error(errc::truncated, reading_answer, "the server closed the connection first"));
}

void client_codec::give_up(context& ctx, const error& cause) {
  is_over_ = true;
  ctx.pass_error(cause);
  ctx.fail(cause);
}

}  // namespace sluice::socks
