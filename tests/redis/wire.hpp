#pragma once

// What the tests of the Redis codecs have in common.

#include <gmock/gmock.h>

#include <string>
#include <string_view>
#include <vector>

#include <sluice/redis.hpp>
#include <sluice/testing/split_checker.hpp>

#include "support/probes.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test {

using namespace std::chrono_literals;
using redis::command;
using redis::value;
using redis::value_kind;
using redis::version;
using ::testing::ElementsAre;
using testing::embedded_channel;
using ::testing::HasSubstr;
using testing::output_end;
using ::testing::StartsWith;

/// Turns commands and values into their `to_string`.
struct printer final : reader<command, value> {
  void on_read(context& ctx, command asked) override { ctx.pass(asked.to_string()); }
  void on_read(context& ctx, value reply) override { ctx.pass(reply.to_string()); }
};

/// What a decoder makes of the input, at every split.
template <class Decoder>
journal decode_all_splits(std::string_view input, const redis::decoder_options& limits = {}) {
  return testing::check_splits([&](pipeline& p) { p.add(Decoder(limits)).add(printer()); }, input);
}

/// The same in one read, with no end.
template <class Decoder>
journal decode_at_once(std::string_view input, const redis::decoder_options& limits = {}) {
  journal seen;
  embedded_channel peer([&](pipeline& p) { p.add(Decoder(limits)).add(printer()).add(collector(seen)); });
  peer.receive(input);
  return {seen.begin(), seen.end()};
}

inline std::string repeated(std::string_view piece, std::size_t count) {
  std::string text;
  while (count-- != 0) text += piece;
  return text;
}

inline std::string complaint(std::string_view cause) {
  return "error: Protocol error: " + std::string(cause);
}

}  // namespace sluice::test

namespace sluice::redis {

inline std::ostream& operator<<(std::ostream& out, const value& any) { return out << any.to_string(); }

}  // namespace sluice::redis
