// The decoder handler against a decompressor that gets the stream whole, and a round trip through the
// encoder.

#include <sluice/compression.hpp>

#include <sluice/testing/embedded_channel.hpp>

#include "harness.hpp"

namespace sluice::fuzz::compression_fuzz {
namespace {

using compression::format;

/// A few bytes can expand to gigabytes.
constexpr std::size_t most_output = std::size_t{256} << 10;

struct verdict {
  std::string text;
  bool has_failed = false;
};

verdict unpack_whole(format kind, const compression::decompressor_options& options, std::string_view stream) {
  compression::decompressor unpacker(kind, options);
  verdict made;
  while (made.text.size() <= most_output) {
    const result<bytes> piece = unpacker.decompress(stream);
    if (!piece || piece->empty()) break;
    check(piece->size() <= compression::max_piece_size);
    made.text += piece->view();
  }
  made.has_failed = !unpacker.finish();
  if (unpacker.is_at_end()) made.text += stream;
  return made;
}

/// Each byte of `plan` gives the size of a read, and says whether a pause ends before it. One begins after
/// every piece.
verdict unpack_in_reads(format kind, const compression::decompressor_options& options,
                        std::string_view stream, std::string_view plan) {
  verdict made;
  read_pause pause;
  testing::embedded_channel peer([&](pipeline& p) {
    p.add(compression::decoder(kind, options)).add([&](context& ctx, bytes piece) {
      check(!std::exchange(pause, ctx.pause_reading()));
      made.text += piece.view();
    });
  });
  for (std::size_t count = 0; !stream.empty(); ++count) {
    const auto choice = static_cast<unsigned char>(plan[count % plan.size()]);
    const std::string_view read = stream.substr(0, 1 + choice / 2U);
    if (choice % 2 == 0) pause.release();
    peer.receive(read);
    stream.remove_prefix(read.size());
  }
  peer.receive_fin();
  for (; pause; peer.run()) pause.release();
  made.has_failed = peer.next_error().has_value();
  return made;
}

/// The text is repeated, so that a short input can fill many pieces.
std::string pack(input& in, format kind, std::string& text) {
  const compression::encoder_options options{
      .stream = {.level = in.ConsumeIntegralInRange(1, 4), .window_bits = 15},
      .flush_only_on_request = in.ConsumeBool()};
  testing::embedded_channel peer([&](pipeline& p) { p.add(compression::encoder(kind, options)); });
  for (int writes = in.ConsumeIntegralInRange(0, 3); writes > 0; --writes) {
    std::string part = in.ConsumeRandomLengthString(40);
    for (int doublings = in.ConsumeIntegralInRange(0, 10); doublings > 0; --doublings) part += part;
    peer.channel().write(part);
    text += part;
    if (in.ConsumeBool()) peer.run();
  }
  peer.channel().close();
  return peer.sent();
}

const target compression_target([](input& in) {
  const auto kind = static_cast<format>(in.ConsumeIntegralInRange(0, 4));
  const compression::decompressor_options options{.max_window_bits = in.ConsumeIntegralInRange(18, 20),
                                                  .open_ended = in.ConsumeBool(),
                                                  .stop_at_end = in.ConsumeBool()};
  std::string plan;
  while (plan.size() < 3) plan += in.ConsumeIntegral<char>();

  // Chance alone seldom gets past a header, so most streams start as good ones.
  std::string stream;
  if (in.ConsumeIntegralInRange(0, 3) != 0) {
    std::string text;
    stream = pack(in, kind, text);
    const verdict back = unpack_whole(kind, options, stream);
    check(!back.has_failed && back.text == text);
    char& changed = stream[in.ConsumeIntegralInRange<std::size_t>(0, stream.size() - 1)];
    changed = static_cast<char>(changed ^ in.ConsumeIntegral<char>());
    stream.resize(stream.size() - in.ConsumeIntegralInRange<std::size_t>(0, stream.size()));
  }
  stream += in.ConsumeRemainingBytesAsString();

  const verdict whole = unpack_whole(kind, options, stream);
  if (whole.text.size() > most_output) return;
  const verdict split = unpack_in_reads(kind, options, stream, plan);
  check(split.has_failed == whole.has_failed);
  // zstd and brotli drop what they have not given out when they meet a fault.
  check(whole.has_failed ? split.text.starts_with(whole.text) || whole.text.starts_with(split.text)
                         : split.text == whole.text);
});

}  // namespace
}  // namespace sluice::fuzz::compression_fuzz
