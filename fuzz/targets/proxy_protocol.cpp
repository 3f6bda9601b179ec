// The receiver under splits and against `parse`, and each header that it takes by a round trip.

#include <sluice/proxy_protocol.hpp>

#include "harness.hpp"

namespace sluice::fuzz::proxy_protocol_fuzz {
namespace {

using proxy_protocol::header;

/// Passes on the client's address, and answers with the input, whose pieces depend on the splits.
struct witness final : reader<bytes> {
  void on_active(context& ctx) override { ctx.pass(ctx.channel().remote_address().to_string()); }
  void on_read(context& ctx, bytes input) override { ctx.write(std::move(input)); }
};

void check_round_trip(const header& first) {
  const bytes written = serialize(first);
  bytes input = written.share();
  const decoded<header> second = proxy_protocol::decode(input);
  check(second.message && input.empty() && serialize(*second.message) == written);
  // The path "@" is the one that an address cannot tell from an abstract name.
  check(second.message == first || first.source.name() == "@" || first.destination.name() == "@");
}

const target proxy_protocol_target([](input& in) {
  const std::size_t limit = in.ConsumeBool() ? 1024 : draw_limit(in);
  const auto whole = decode_stream(in, [&](pipeline& p) {
    p.add(proxy_protocol::receiver({.insecure_trust_anybody = true, .max_length = limit})).add(witness());
  });
  bytes rest = bytes::copy_of(whole.stream);
  const decoded<header> step = proxy_protocol::decode(rest, limit);
  if (step.message) {
    check_equal(whole.results, {step.message->source.to_string()});
    check(rest == whole.sent && whole.stream.size() - rest.size() <= limit);
    return check_round_trip(*step.message);
  }
  check(whole.sent.empty() && whole.results.size() == (whole.stream.empty() ? 0 : 1));
  if (step.failure) check_equal(whole.results, {"error: " + step.failure->message()});
});

}  // namespace
}  // namespace sluice::fuzz::proxy_protocol_fuzz
