#include <sluice/http/event_stream.hpp>

#include <gtest/gtest.h>

#include <vector>

#include "support/thrown_by.hpp"

namespace sluice::http::event_stream_test {
namespace {

using namespace std::literals;

TEST(server_sent_events, have_the_fields_that_are_set) {
  EXPECT_EQ(format_event({.data = "x", .type = "tick", .id = "7", .retry = 2s}),
            "event: tick\nid: 7\nretry: 2000\ndata: x\n\n");
  EXPECT_EQ(format_event({.data = "", .id = "", .retry = -1s}), "id: \nretry: 0\ndata: \n\n");
}

TEST(server_sent_events, keep_line_breaks_inside_the_data) {
  for (const auto& [data, text] : std::vector<std::pair<std::string_view, std::string_view>>{
           {" a", "data:  a\n\n"},
           {"a\n", "data: a\ndata: \n\n"},
           {"a\r\nb\rc\nd", "data: a\ndata: b\ndata: c\ndata: d\n\n"},
           {"a\n\revent: b", "data: a\ndata: \ndata: event: b\n\n"},
       }) {
    EXPECT_EQ(format_event({.data = data}), text);
  }
}

TEST(server_sent_events, keep_line_breaks_inside_a_comment) {
  EXPECT_EQ(format_event_comment(), ": \n\n");
  EXPECT_EQ(format_event_comment("a\ndata: b"), ": a\n: data: b\n\n");
}

TEST(server_sent_events, refuse_a_type_or_an_id_that_is_not_one_line) {
  for (const std::string_view bad : {"a\nb"sv, "a\r"sv, "a\0"sv}) {
    EXPECT_EQ(test::thrown_by([&] { format_event({.data = "", .type = bad}); }), std::errc::invalid_argument);
    EXPECT_EQ(test::thrown_by([&] { format_event({.data = "", .id = bad}); }), std::errc::invalid_argument);
  }
}

}  // namespace
}  // namespace sluice::http::event_stream_test
