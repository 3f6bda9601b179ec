// The compressor and the decompressor, with no channel.

#include <gmock/gmock.h>

#include "compression/samples.hpp"
#include "support/thrown_by.hpp"

namespace sluice::compression::streams_test {
namespace {

using namespace std::literals;
using namespace test;
using ::testing::EndsWith;
using ::testing::HasSubstr;

constexpr std::string_view flush_marker = "\0\0\xff\xff"sv;

std::string flushed(compressor& packer, std::string_view text) {
  chain out;
  packer.compress(text, out);
  packer.flush(out);
  return out.to_string();
}

struct streams : format_test {
  format kind = GetParam();
};
INSTANTIATE_TEST_SUITE_P(each, streams, ::testing::ValuesIn(all_formats), format_name);

TEST_P(streams, give_back_what_went_in_at_sizes_around_a_piece) {
  for (const std::size_t size :
       {0UZ, 1UZ, max_piece_size - 1, max_piece_size, max_piece_size + 1, 100'000UZ}) {
    for (const std::string& text : {prose(size), noise(size), std::string(size, 'z')}) {
      EXPECT_TRUE(gives(unpacked(kind, packed(kind, text)), text)) << size;
    }
  }
}

TEST_P(streams, may_get_their_last_input_with_their_end_and_then_start_afresh) {
  compressor packer(kind);
  for (const std::string start : {"", "start"}) {
    for (const std::string& last : {noise(3 * max_piece_size), prose(100)}) {
      chain out;
      packer.compress(start, out);
      packer.finish(last, out);
      EXPECT_TRUE(gives(unpacked(kind, out.to_string()), start + last));
    }
  }
}

TEST_P(streams, do_not_depend_on_how_the_input_is_split) {
  const std::string text = prose(3000) + std::string(3 * max_piece_size, 'z');
  const std::string stream = packed(kind, text);
  for (const std::size_t step : {1UZ, 2UZ, 3UZ, 7UZ, 19UZ, 500UZ}) {
    EXPECT_TRUE(gives(unpacked(kind, stream, {}, step), text)) << step;
  }
}

TEST_P(streams, compress_into_bounded_pieces) {
  const std::string text = noise(10 * max_piece_size);
  chain input = bytes::copy_of(text.substr(0, 1000));
  input.append(bytes::copy_of(text.substr(1000)));
  compressor packer(kind);
  chain out;
  packer.compress(input, out);
  packer.finish(out);
  for (std::size_t i = 0; i < out.part_count(); ++i) EXPECT_LE(out.part(i).size(), max_piece_size);
  EXPECT_TRUE(gives(unpacked(kind, out.to_string()), text));
}

TEST_P(streams, make_all_input_readable_with_a_flush_and_keep_the_window) {
  compressor packer(kind);
  decompressor unpacker(kind);
  const std::string text = noise(1000);
  EXPECT_TRUE(gives(drained(unpacker, flushed(packer, text)), text));
  const std::string again = flushed(packer, text);
  EXPECT_LT(again.size(), 100);
  EXPECT_TRUE(gives(drained(unpacker, again), text));
  EXPECT_EQ(code_of(unpacker.finish()), errc::truncated);
}

TEST_P(streams, flush_in_full_when_a_piece_fills_up_meanwhile) {
  compressor packer(kind, {.level = 1});
  decompressor unpacker(kind);
  const std::string source = noise(max_piece_size);
  for (std::size_t size = max_piece_size - 40; size <= max_piece_size; ++size) {
    packer.reset();
    unpacker.reset();
    const std::string_view text(source.data(), size);
    EXPECT_TRUE(gives(drained(unpacker, flushed(packer, text)), text)) << size;
  }
}

TEST_P(streams, start_afresh_after_finish_reset_and_release) {
  const std::string text = prose(2000);
  compressor packer(kind);
  for (int way = 0; way < 3; ++way) {
    chain dropped;
    packer.compress(text, dropped);
    if (way == 0) packer.finish(dropped);
    if (way == 1) packer.reset();
    if (way == 2) packer.release();
    chain out;
    packer.compress(text, out);
    packer.finish(out);
    EXPECT_TRUE(gives(unpacked(kind, out.to_string()), text)) << way;
  }
}

TEST_P(streams, repeat_an_error_until_they_are_reset) {
  const std::string stream = packed(kind, "text");
  decompressor unpacker(kind);
  for (const bool releases : {false, true}) {
    EXPECT_EQ(code_of(drained(unpacker, std::string(40, '\xff'))), errc::malformed);
    EXPECT_EQ(code_of(drained(unpacker, stream)), errc::malformed);
    EXPECT_EQ(code_of(unpacker.finish()), errc::malformed);
    releases ? unpacker.release() : unpacker.reset();
    EXPECT_TRUE(gives(drained(unpacker, stream), "text"));
    EXPECT_TRUE(unpacker.is_at_end());
  }
}

TEST_P(streams, are_truncated_wherever_they_are_cut) {
  const std::string stream = packed(kind, prose(300));
  EXPECT_TRUE(gives(unpacked(kind, ""), ""));
  for (std::size_t size = 1; size < stream.size(); ++size) {
    EXPECT_EQ(code_of(unpacked(kind, stream.substr(0, size))), errc::truncated) << size;
  }
}

TEST_P(streams, refuse_what_trails_them_whatever_the_split) {
  const std::string stream = packed(kind, "text");
  for (const std::string_view garbage : {"x"sv, "\0"sv, "\0\0\0\0\0\0\0\0"sv, "some more garbage"sv}) {
    for (std::size_t step = 1; step <= stream.size() + garbage.size(); ++step) {
      EXPECT_FALSE(unpacked(kind, stream + std::string(garbage), {}, step)) << garbage.size() << " " << step;
    }
  }
}

TEST_P(streams, follow_each_other_only_where_the_format_allows) {
  const std::string first(max_piece_size, 'a');
  const std::string stream = packed(kind, first) + packed(kind, "") + packed(kind, "last");
  for (std::size_t step = 1; step <= stream.size(); ++step) {
    const result<std::string> text = unpacked(kind, stream, {}, step);
    if (kind == format::gzip || kind == format::zstd) {
      EXPECT_TRUE(gives(text, first + "last")) << step;
    } else {
      EXPECT_EQ(code_of(text), errc::malformed) << step;
    }
  }
}

TEST_P(streams, are_larger_at_the_lowest_level) {
  const std::string text = prose(20'000);
  const int lowest = kind == format::zstd ? -7 : 0;
  EXPECT_GT(packed(kind, text, {.level = lowest}).size(), packed(kind, text).size());
}

TEST_P(streams, keep_to_the_window_on_both_sides) {
  const std::string text = noise(20'000) + noise(20'000);
  const std::string narrow = packed(kind, text, {.window_bits = 10});
  const std::string wide = packed(kind, text, {.window_bits = 15});
  EXPECT_GT(narrow.size(), text.size());
  EXPECT_LT(wide.size(), text.size() * 2 / 3);
  EXPECT_TRUE(gives(unpacked(kind, narrow, {.max_window_bits = 10}), text));
  EXPECT_TRUE(gives(unpacked(kind, wide, {.max_window_bits = 15}), text));
  EXPECT_FALSE(unpacked(kind, wide, {.max_window_bits = 10}));
}

TEST_P(streams, name_an_option_that_is_out_of_range) {
  const error level = thrown_by([&] { compressor(kind, {.level = 20}); });
  EXPECT_EQ(level, std::errc::invalid_argument);
  EXPECT_THAT(level.message(), HasSubstr(std::string(to_string(kind)) + " compressor: level must be"));
  EXPECT_THAT(thrown_by([&] { compressor(kind, {.window_bits = 8}); }).message(), HasSubstr("window_bits"));
}

TEST(checksums, catch_a_changed_byte) {
  for (const format kind : {format::gzip, format::zlib, format::zstd}) {
    std::string stream = packed(kind, noise(1000));
    stream[500] ^= 1;
    EXPECT_EQ(code_of(unpacked(kind, stream)), errc::malformed) << to_string(kind);
  }
}

TEST(windows, of_brotli_are_read_from_the_header_at_every_size) {
  for (int bits = 11; bits <= 24; ++bits) {
    const std::string stream = packed(format::brotli, "text", {.window_bits = bits});
    EXPECT_TRUE(gives(unpacked(format::brotli, stream, {.max_window_bits = bits}), "text")) << bits;
    EXPECT_EQ(code_of(unpacked(format::brotli, stream, {.max_window_bits = bits - 1})), errc::too_long)
        << bits;
  }
}

TEST(windows, of_zstd_are_checked_also_for_a_small_frame_that_comes_whole) {
  // A window of 32 MiB, a content size of 1, and one raw block.
  const std::string_view frame = "\x28\xb5\x2f\xfd\x80\x78\x01\0\0\0\x09\0\0x"sv;
  EXPECT_TRUE(gives(unpacked(format::zstd, frame, {.max_window_bits = 25}), "x"));
  EXPECT_EQ(code_of(unpacked(format::zstd, frame)), errc::too_long);
}

TEST(zstd_frames, are_skipped_if_skippable_and_refused_if_legacy) {
  const std::string skippable("\x50\x2a\x4d\x18\x03\0\0\0xyz"sv);
  EXPECT_TRUE(gives(unpacked(format::zstd, skippable + packed(format::zstd, "text") + skippable), "text"));
  const std::string_view version_7 = "\x27\xb5\x2f\xfd\0\x88\x40\0\x01x\xc0\0\0"sv;
  EXPECT_EQ(code_of(unpacked(format::zstd, version_7)), errc::malformed);
}

// The bytes are the examples of RFC 7692, section 7.2.3.

result<std::string> message_of(decompressor& unpacker, std::string_view payload) {
  return if_finished(unpacker, drained(unpacker, std::string(payload) + std::string(flush_marker)));
}

TEST(open_ended_deflate, ends_every_flush_with_the_marker) {
  compressor packer(format::deflate);
  EXPECT_EQ(flushed(packer, "Hello"), "\xf2\x48\xcd\xc9\xc9\x07\0\0\0\xff\xff"sv);
  for (int i = 0; i < 2; ++i) EXPECT_THAT(flushed(packer, ""), EndsWith(std::string(flush_marker)));
}

TEST(open_ended_deflate, keeps_the_window_past_a_final_block_until_a_reset) {
  const std::string_view refers_back = "\xf2\0\x11\0\0"sv;
  decompressor unpacker(format::deflate, {.open_ended = true});
  EXPECT_TRUE(gives(message_of(unpacker, "\xf3\x48\xcd\xc9\xc9\x07\0\0"sv), "Hello"));
  EXPECT_TRUE(gives(message_of(unpacker, refers_back), "Hello"));
  unpacker.reset();
  EXPECT_EQ(code_of(message_of(unpacker, refers_back)), errc::malformed);
}

TEST(open_ended_deflate, tells_a_whole_message_from_a_cut_one) {
  decompressor unpacker(format::deflate, {.max_window_bits = 9, .open_ended = true});
  compressor packer(format::deflate, {.window_bits = 9});
  for (const std::string& text : {""s, prose(5000), std::string(max_piece_size, 'z'), ""s}) {
    const std::string payload = flushed(packer, text);
    EXPECT_TRUE(gives(message_of(unpacker, payload.substr(0, payload.size() - flush_marker.size())), text));
  }
  EXPECT_EQ(code_of(message_of(unpacker, "\0\x20\0\xdf\xffHello"sv)), errc::truncated);
}

TEST(zlibs_wrapper, may_be_missing_only_if_that_is_allowed) {
  const std::string text = prose(300);
  EXPECT_EQ(code_of(unpacked(format::zlib, packed(format::deflate, text))), errc::malformed);
  decompressor lenient(format::zlib, {.wrapper_is_optional = true});
  for (const format kind : {format::deflate, format::zlib}) {
    for (const int level : {0, 6}) {
      EXPECT_TRUE(gives(drained(lenient, packed(kind, text, {.level = level})), text));
      EXPECT_TRUE(lenient.is_at_end());
      lenient.reset();
    }
  }
}

}  // namespace
}  // namespace sluice::compression::streams_test
