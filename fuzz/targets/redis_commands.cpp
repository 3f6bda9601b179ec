// A server's codec and session. Whole input takes the decoder's short way and split input the scanner's, so
// the splits check each against the other.

#include <algorithm>

#include <sluice/redis.hpp>

#include "harness.hpp"

namespace sluice::fuzz::redis_commands_fuzz {
namespace {

using redis::command;
using redis::value;

command decode_one(std::string_view wire) {
  bytes rest = bytes::copy_of(wire);
  const auto step = redis::command_decoder({.max_line = SIZE_MAX}).decode(rest);
  check(step.message && rest.empty());
  return *step.message;
}

void check_round_trips(const command& asked) {
  check(command(asked.words()) == asked);
  check(std::ranges::equal(decode_one(asked.encoded().view()).words(), asked.words()));
  if (!asked.is("POST") && !asked.is("Host:")) check(decode_one(asked.to_string() + "\n") == asked);
}

/// Answers with the peer's own text, where a line break would do most harm.
struct parrot final : redis::server_session {
  parrot() : server_session({"parrot", "1"}) {}

  void on_read(context& ctx, command&& asked) override {
    static const redis::command_table<int> table{{"HELLO", redis::arity::at_least(1), 0},
                                                 {"E", redis::arity::at_most(2), 1}};
    const int* const found = table.find_or_refuse(ctx, asked);
    if (found != nullptr && *found == 0) hello(ctx, asked);
    if (found != nullptr && *found == 1)
      ctx.write(value::array({value::simple(asked.words().back()), value::bulk_error(asked.words().back())}));
    ctx.pass(std::move(asked));
  }
  void on_error(context& ctx, const error& failure) override { ctx.pass_error(failure); }

  /// A HELLO that is accepted would show the channel's id, which differs from run to run.
  bool admit(const std::optional<redis::credentials>& /*given*/) override { return false; }
};

const target commands_target([](input& in) {
  redis::decoder_options limits;
  if (in.ConsumeBool()) limits.max_length = draw_limit(in);
  if (in.ConsumeBool()) limits.max_line = draw_limit(in);
  if (in.ConsumeBool()) limits.max_elements = draw_limit(in);
  const auto whole = decode_stream(in, [&](pipeline& p) {
    p.add(redis::server_codec({.commands = limits})).add(parrot()).add([&](context& ctx, command asked) {
      check(asked.size() != 0 && asked.size() <= limits.max_elements);
      check_round_trips(asked);
      ctx.pass(asked.to_string());
    });
  });

  bytes sent = bytes::copy_of(whole.sent);
  for (const std::string& each : whole.results) {
    if (each.starts_with("error: ")) continue;
    check(!sent.empty() && redis::value_decoder({.max_line = SIZE_MAX}).decode(sent).message);
  }
  check(sent.empty());
});

}  // namespace
}  // namespace sluice::fuzz::redis_commands_fuzz
