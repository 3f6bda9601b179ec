// A `reader<std::string&&>` may be handed the loop's own spare string. It must stay as the reader left it,
// whatever else the reader does meanwhile.

#include <gtest/gtest.h>

#include <functional>
#include <string>

#include <sluice/codec/line_codec.hpp>
#include <sluice/codec/string_decoder.hpp>

#include "support/probes.hpp"

namespace sluice::test::lent_string_test {
namespace {

using testing::embedded_channel;
using use_of_text = std::function<void(context&, std::string&)>;

class borrower final : public reader<std::string&&> {
 public:
  explicit borrower(use_of_text use) : use_(std::move(use)) {}
  void on_read(context& ctx, std::string&& text) override { use_(ctx, text); }

 private:
  use_of_text use_;
};

/// Some fit inside a string object and some do not.
const journal lines{"a", "quit", std::string(40, 'b'), std::string(41, 'c'), "d", std::string(900, 'e'),
                    "f", "g"};

/// What each line was after `use`.
journal lines_after(const use_of_text& use) {
  journal seen;
  embedded_channel peer([&](pipeline& p) {
    p.add(line_codec()).add(string_decoder()).add(borrower([&](context& ctx, std::string& line) {
      use(ctx, line);
      seen.push_back(line);
    }));
  });
  for (const std::string& line : lines) peer.receive(line + "\n");
  return seen;
}

void write_a_long_string(context& ctx) { ctx.write(std::string(50, 'z')); }

TEST(a_lent_string, is_not_changed_by_writing_another) {
  EXPECT_EQ(lines_after([](context& ctx, std::string& /*line*/) { write_a_long_string(ctx); }), lines);
}

TEST(a_lent_string, keeps_what_the_reader_put_there) {
  for (const std::string replacement : {"", "short"}) {
    const auto replace_and_write = [&](context& ctx, std::string& line) {
      std::string(replacement).swap(line);
      write_a_long_string(ctx);
    };
    EXPECT_EQ(lines_after(replace_and_write), journal(lines.size(), replacement));
  }
}

TEST(a_lent_string, is_not_changed_by_making_another) {
  const auto make_strings = [](context& /*ctx*/, std::string& line) {
    for (const std::size_t size : {line.size(), std::size_t{3000}}) {
      EXPECT_EQ(bytes::copy_of(std::string(size, 'z')).to_string(), std::string(size, 'z'));
    }
  };
  EXPECT_EQ(lines_after(make_strings), lines);
}

TEST(a_lent_string, is_not_changed_by_a_read_within_the_read) {
  journal inner_lines;
  embedded_channel inner([&](pipeline& p) {
    p.add("first", collector(inner_lines))
        .add(string_decoder())
        .add(collector(inner_lines).on("z", write_a_long_string));
  });
  const auto read_another = [&](context& /*ctx*/, std::string& line) {
    inner.pipeline().find_context("first")->pass(bytes::copy_of(std::string(line.size(), 'z')));
    EXPECT_EQ(inner_lines.back(), std::string(line.size(), 'z'));
  };
  EXPECT_EQ(lines_after(read_another), lines);
}

TEST(a_lent_string, can_be_kept_or_written_back) {
  journal kept;
  lines_after([&](context& ctx, std::string& line) {
    kept.push_back(std::move(line));
    write_a_long_string(ctx);
  });
  EXPECT_EQ(kept, lines);

  embedded_channel peer([](pipeline& p) {
    p.add(line_codec()).add(string_decoder()).add(borrower([](context& ctx, std::string& line) {
      ctx.write(std::move(line));
    }));
  });
  std::string all;
  for (const std::string& line : lines) all += line + "\n";
  peer.receive(all);
  EXPECT_EQ(peer.sent(), all);
}

}  // namespace
}  // namespace sluice::test::lent_string_test
