#include <gmock/gmock.h>

#include <sluice/codec/line_codec.hpp>

#include "compression/samples.hpp"
#include "support/log_capture.hpp"
#include "support/probes.hpp"
#include "support/temporary_file.hpp"
#include "support/test_server.hpp"

namespace sluice::compression::encoder_test {
namespace {

using namespace test;
using testing::embedded_channel;
using testing::output_end;

struct an_encoder : format_test {
  void flush_only_on_request() {
    peer.pipeline().replace("encoder", encoder(kind, {.flush_only_on_request = true}));
  }

  /// What the peer can read that it has not read before.
  result<std::string> readable() { return drained(unpacker, peer.sent()); }

  format kind = GetParam();
  log_capture log{log_level::warning};
  embedded_channel peer{[this](pipeline& p) { p.add("encoder", encoder(kind)); }};
  channel out = peer.channel();
  decompressor unpacker{kind};
};
INSTANTIATE_TEST_SUITE_P(each, an_encoder, ::testing::ValuesIn(one_format_of_each_library), format_name);

TEST_P(an_encoder, needs_no_flush) {
  for (const std::string& text : {prose(10), noise(50'000), prose(5000)}) {
    out.write(text);
    EXPECT_TRUE(gives(readable(), text));
  }
  out.write("");
  out.flush();
  EXPECT_EQ(peer.sent(), "");
}

TEST_P(an_encoder, compresses_the_writes_of_a_turn_together) {
  const std::string text = prose(2000);
  compressor packer(kind);
  chain as_one;
  packer.compress(text, as_one);
  packer.flush(as_one);
  for (std::size_t at = 0; at < text.size(); at += 20) out.write(text.substr(at, 20));
  EXPECT_EQ(peer.sent(), as_one.to_string());
}

TEST_P(an_encoder, can_wait_for_a_flush_and_then_makes_less) {
  flush_only_on_request();
  std::string text;
  for (int turn = 0; turn < 100; ++turn) {
    out.write("the same again\n");
    text += "the same again\n";
    ASSERT_TRUE(gives(readable(), ""));
  }
  out.flush();
  const std::string sent = peer.sent();
  EXPECT_LT(sent.size(), 100);
  EXPECT_TRUE(gives(drained(unpacker, sent), text));
}

TEST_P(an_encoder, stays_writable_while_it_waits_for_a_flush) {
  flush_only_on_request();
  const std::string text(200'000, 'z');
  out.write(text);
  peer.run();
  EXPECT_TRUE(out.is_writable());
  out.close();
  EXPECT_TRUE(gives(unpacked(kind, peer.sent()), text));
}

TEST_P(an_encoder, ends_the_stream_at_a_close) {
  out.write("last words");
  out.close();
  EXPECT_TRUE(gives(unpacked(kind, peer.sent()), "last words"));
  EXPECT_EQ(peer.sent_end(), output_end::fin);
  peer.receive_fin();
  EXPECT_THAT(log.lines(), ::testing::IsEmpty());
}

TEST_P(an_encoder, makes_an_empty_stream_if_nothing_was_written) {
  out.close();
  EXPECT_TRUE(gives(readable(), ""));
  EXPECT_TRUE(unpacker.is_at_end());
}

TEST_P(an_encoder, sends_complete_writes_but_no_trailer_if_the_channel_fails) {
  out.write("complete");
  out.fail(error(errc::malformed, "test"));
  peer.pipeline().remove("encoder");
  EXPECT_TRUE(gives(readable(), "complete"));
  EXPECT_EQ(code_of(unpacker.finish()), errc::truncated);
  peer.advance(std::chrono::seconds(1));
  EXPECT_EQ(peer.sent_end(), output_end::reset);
}

TEST_P(an_encoder, sends_and_logs_nothing_after_an_abort) {
  flush_only_on_request();
  out.write("dropped");
  out.abort();
  EXPECT_EQ(peer.sent(), "");
  EXPECT_THAT(log.lines(), ::testing::IsEmpty());
}

TEST_P(an_encoder, ends_the_stream_when_it_is_removed) {
  out.write("packed");
  peer.pipeline().remove("encoder");
  out.write("plain");
  out.close();
  const std::string sent = peer.sent();
  ASSERT_TRUE(sent.ends_with("plain"));
  EXPECT_TRUE(gives(unpacked(kind, sent.substr(0, sent.size() - 5)), "packed"));
}

TEST_P(an_encoder, ends_its_stream_before_its_replacement_begins) {
  out.write("old");
  peer.pipeline().replace("encoder", encoder(format::zlib));
  out.write("new");
  out.close();
  bytes sent = bytes::copy_of(peer.sent());
  EXPECT_EQ(decompressor(kind, {.stop_at_end = true}).decompress(sent).value(), "old");
  EXPECT_TRUE(gives(unpacked(format::zlib, sent.view()), "new"));
}

TEST_P(an_encoder, leaves_no_trace_if_it_is_removed_unused) {
  peer.pipeline().remove("encoder");
  EXPECT_EQ(peer.sent(), "");
}

TEST_P(an_encoder, completes_a_tracked_write_only_when_the_peer_can_read_it) {
  flush_only_on_request();
  peer.set_peer_reading(false);
  const future<void> done = out.write_tracked("tracked").done();
  peer.run();
  EXPECT_FALSE(done.is_done());
  const tracked_write cancelled = out.write_tracked("cancelled");
  peer.run();
  EXPECT_TRUE(cancelled.cancel());
  peer.set_peer_reading(true);
  EXPECT_TRUE(gives(readable(), "tracked"));
  ASSERT_TRUE(done.is_done());
  EXPECT_EQ(code_of(done), std::error_code());
}

TEST_P(an_encoder, compresses_a_file_in_its_place_and_in_bounded_memory) {
  const std::string content = noise(600'000);
  peer.set_peer_reading(false);
  out.write("before");
  out.write(file_holding(content));
  out.write("after");
  out.close();
  peer.run();
  EXPECT_LT(out.queued_bytes(), content.size() / 3);
  peer.set_peer_reading(true);
  EXPECT_TRUE(gives(unpacked(kind, peer.sent()), "before" + content + "after"));
  EXPECT_EQ(peer.sent_end(), output_end::fin);
}

TEST_P(an_encoder, stops_a_writer_that_heeds_writability_however_well_its_bytes_compress) {
  const std::string piece(1024, 'z');
  std::size_t written = 0;
  for (; out.is_writable() && written < 1'000'000; written += piece.size()) out.write(piece);
  EXPECT_LE(written, channel_options().high_water_mark + piece.size());
  EXPECT_TRUE(gives(readable(), std::string(written, 'z')));
  EXPECT_TRUE(out.is_writable());
}

TEST_P(an_encoder, as_half_of_a_codec_answers_after_the_peers_half_close) {
  peer.pipeline().replace("encoder", codec(kind)).add(line_codec()).add([](context& ctx, bytes line) {
    ctx.write(std::move(line));
  });
  peer.receive(packed(kind, "one\ntwo\n"));
  peer.receive_fin();
  EXPECT_TRUE(gives(unpacked(kind, peer.sent()), "one\ntwo\n"));
  EXPECT_EQ(peer.sent_end(), output_end::fin);
}

TEST_P(an_encoder, as_half_of_a_codec_ends_one_stream_at_a_half_close_and_reads_on) {
  peer.pipeline().replace("encoder", codec(kind));
  out.write("question");
  out.shutdown_output();
  EXPECT_TRUE(gives(unpacked(kind, peer.sent()), "question"));
  peer.receive(packed(kind, "answer"));
  EXPECT_EQ(peer.next_read<bytes>().value(), "answer");
  peer.pipeline().remove("encoder");
  peer.receive_fin();
  EXPECT_EQ(peer.sent(), "");
  EXPECT_FALSE(peer.next_error());
}

class a_codec_on_a_socket : public both_pollers {};
ON_BOTH_POLLERS(a_codec_on_a_socket);

TEST_P(a_codec_on_a_socket, echoes_all_of_a_bomb_that_comes_with_the_fin) {
  const std::string text(std::size_t{3} << 20, 'z');
  test_server server(on_poller(), [](pipeline& p) { echo_bytes(p.add(codec(format::zstd))); });
  auto [far, near] = server.connect();
  far.send(packed(format::zstd, text));
  far.send_fin();
  EXPECT_TRUE(gives(unpacked(format::zstd, far.read_to_end()), text));
  EXPECT_TRUE(far.saw_fin());
  EXPECT_TRUE(outcome_of(near.closed()));
}

}  // namespace
}  // namespace sluice::compression::encoder_test
