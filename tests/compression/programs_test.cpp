// Against the gzip, zstd and brotli programs, and Python's zlib.

#include "compression/samples.hpp"
#include "support/command.hpp"
#include "support/probes.hpp"

namespace sluice::compression::programs_test {
namespace {

using namespace test;
using testing::embedded_channel;

std::string command_for(format kind, bool decompresses) {
  if (kind != format::zlib && kind != format::deflate) {
    return std::string(to_string(kind)) + (decompresses ? " -dc" : " -c");
  }
  return std::string("python3 -Sc 'import sys, zlib; sys.stdout.buffer.write(zlib.") +
         (decompresses ? "decompress" : "compress") +
         "(sys.stdin.buffer.read(), wbits=" + (kind == format::zlib ? "15" : "-15") + "))'";
}

result<std::string> decoded(format kind, std::string_view stream) {
  embedded_channel peer([&](pipeline& p) { p.add(decoder(kind)); });
  for (std::size_t at = 0; at < stream.size(); at += 1460) peer.receive(stream.substr(at, 1460));
  peer.receive_fin();
  if (const std::optional<error> failure = peer.next_error()) return std::unexpected(*failure);
  std::string text;
  while (const std::optional<bytes> piece = peer.next_read<bytes>()) text += piece->view();
  return text;
}

std::string encoded(format kind, std::string_view text) {
  embedded_channel peer([&](pipeline& p) { p.add(encoder(kind)); });
  for (std::size_t at = 0; at < text.size(); at += 7000) {
    peer.channel().write(text.substr(at, 7000));
    peer.run();
  }
  peer.channel().close();
  return peer.sent();
}

struct the_program : format_test {
  format kind = GetParam();
  std::array<std::string, 2> texts{"", prose(20'000) + noise(20'000) + std::string(200'000, 'z')};
};
INSTANTIATE_TEST_SUITE_P(each, the_program, ::testing::ValuesIn(all_formats), format_name);

TEST_P(the_program, reads_what_the_encoder_writes) {
  for (const std::string& text : texts) {
    EXPECT_TRUE(gives(output_of(command_for(kind, true), encoded(kind, text)), text));
  }
}

TEST_P(the_program, writes_what_the_decoder_reads) {
  for (const std::string& text : texts) {
    EXPECT_TRUE(gives(decoded(kind, output_of(command_for(kind, false), text)), text));
  }
}

TEST(the_programs, agree_on_concatenation) {
  for (const format kind : {format::gzip, format::zstd}) {
    const std::string pack = command_for(kind, false);
    EXPECT_TRUE(gives(decoded(kind, output_of(pack, "one ") + output_of(pack, "two")), "one two"));
    EXPECT_EQ(output_of(command_for(kind, true), encoded(kind, "one ") + encoded(kind, "two")), "one two");
  }
}

TEST(the_programs, pass_the_window_limit_only_with_their_special_flags) {
  const std::string text = prose(1000);
  EXPECT_TRUE(gives(unpacked(format::zstd, output_of("zstd -c -19", text)), text));
  EXPECT_TRUE(gives(unpacked(format::brotli, output_of("brotli -c -w 24", text)), text));

  const std::string long_window = output_of("zstd -c --long=25", text);
  EXPECT_EQ(code_of(unpacked(format::zstd, long_window)), errc::too_long);
  EXPECT_TRUE(gives(unpacked(format::zstd, long_window, {.max_window_bits = 25}), text));
  const std::string large_window = output_of("brotli -c -q 5 --large_window=25", text);
  EXPECT_EQ(code_of(unpacked(format::brotli, large_window, {.max_window_bits = 30})), errc::malformed);
}

}  // namespace
}  // namespace sluice::compression::programs_test
