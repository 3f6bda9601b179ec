#include <sluice/codec/line_codec.hpp>

#include "support/temporary_file.hpp"
#include "websocket/wired.hpp"

namespace sluice::test::byte_stream_test {
namespace {

setup echoing_lines(bool in_fragments = false) {
  return {.options = {.read_fragments = in_fragments}, .then = [](pipeline& p) {
            p.add(websocket::byte_stream()).add(line_codec());
            p.add([](context& ctx, bytes line) { ctx.write(std::move(line)); });
          }};
}

TEST(a_byte_stream, ignores_where_messages_end_and_sends_a_turns_writes_together) {
  for (const bool in_fragments : {false, true}) {
    connection link(echoing_lines(in_fragments));
    EXPECT_EQ(link.answer_to(
                  {{wire::binary, "a"}, {wire::binary}, {wire::binary_start, "\xff\nb\n"}, {wire::end, "c"}}),
              (frames{{wire::binary, "a\xff\nb\n"}}));
    EXPECT_EQ(link.answer_to({{wire::binary, "\n"}, close_with(1000)}),
              (frames{{wire::binary, "c\n"}, close_with(1000)}));
  }
}

TEST(a_byte_stream, cuts_large_writes_and_files_into_messages_in_their_order) {
  connection link({.then = [](pipeline& p) { p.add(websocket::byte_stream()); }});
  const std::string large = letters(100'000);
  link.write("first");
  link.write(large);
  link.write(file_holding(large));
  link.write("last");
  std::string joined;
  for (const wire::frame& each : link.sent()) {
    EXPECT_EQ(each.first_byte, wire::binary);
    EXPECT_LE(each.payload.size(), 32U << 10);
    joined += each.payload;
  }
  EXPECT_TRUE(joined == "first" + large + large + "last");
}

TEST(a_byte_stream, refuses_text_behind_its_earlier_replies) {
  connection link(echoing_lines());
  EXPECT_EQ(link.answer_to({{wire::binary, "a\n"}, {wire::text, "b\n"}, {wire::binary, "c\n"}}),
            (frames{{wire::binary, "a\n"}, close_with(1003)}));
  EXPECT_EQ(link.next_error(), errc::malformed);
}

}  // namespace
}  // namespace sluice::test::byte_stream_test
