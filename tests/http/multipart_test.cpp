#include <sluice/http/multipart.hpp>

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include <sluice/testing/split_checker.hpp>

#include "http/multipart_decoder.hpp"
#include "support/thrown_by.hpp"

namespace sluice::http::multipart_test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using part_texts = std::vector<std::string>;

const std::string form_type = "multipart/form-data; boundary=B";
const std::string part_a = "--B\r\nContent-Disposition: form-data; name=a\r\n\r\n";

/// Passes on each whole part as "name[file name](type)data".
struct part_printer : reader<multipart_event> {
  void on_read(context& ctx, multipart_event event) override {
    if (const auto* head = std::get_if<part_head>(&event)) {
      text =
          head->name + (head->file_name ? "[" + *head->file_name + "]" : "") + "(" + head->content_type + ")";
    } else if (const auto* data = std::get_if<bytes>(&event)) {
      EXPECT_FALSE(data->empty());
      text += data->view();
    } else {
      ctx.pass(std::exchange(text, {}));
    }
  }

  std::string text;
};

/// The parts and errors, which must be the same however the body is split.
part_texts parts_of(const std::string& body, const std::string& type = form_type,
                    const multipart_options& options = {}) {
  return testing::check_splits(
      [&](pipeline& p) { p.add(test::multipart_decoder(type, options)).add(part_printer()); }, body);
}

part_head head_of(const std::string& lines) {
  bytes body = bytes::copy_of("--B\r\n" + lines + "\r\n\r\n");
  return std::get<part_head>(multipart_parser(form_type).next(body).value());
}

// These bodies are as curl 7.88.1 sends them.

TEST(multipart, reads_the_fields_and_files_of_curl) {
  EXPECT_THAT(
      parts_of("--------------------------6db0fbbf88d53846\r\n"
               "Content-Disposition: form-data; name=\"title\"\r\n\r\nhéllo world\r\n"
               "--------------------------6db0fbbf88d53846\r\n"
               "Content-Disposition: form-data; name=\"empty\"\r\n\r\n\r\n"
               "--------------------------6db0fbbf88d53846\r\n"
               "Content-Disposition: form-data; name=\"up%22load\"; filename=\"we%22ird\\name é.txt\"\r\n"
               "Content-Type: text/plain\r\n\r\nline one\r\n--\r\n\r\n"
               "--------------------------6db0fbbf88d53846\r\n"
               "Content-Disposition: form-data; name=\"j\"\r\n"
               "Content-Type: application/json\r\nX-Note: one\r\n\r\n{}\r\n"
               "--------------------------6db0fbbf88d53846--\r\n",
               "multipart/form-data; boundary=------------------------6db0fbbf88d53846"),
      ElementsAre("title(text/plain)héllo world", "empty(text/plain)",
                  "up\"load[name é.txt](text/plain)line one\r\n--\r\n", "j(application/json){}"));
}

TEST(multipart, reads_the_files_that_curl_nests_in_one_field) {
  const std::string inner_type = "multipart/mixed; boundary=------------------------b97eea0156248ac4";
  const std::string inner =
      "--------------------------b97eea0156248ac4\r\n"
      "Content-Disposition: attachment; filename=\"a.png\"\r\nContent-Type: image/png\r\n\r\nA\r\n"
      "--------------------------b97eea0156248ac4\r\n"
      "Content-Disposition: attachment; filename=\"b.txt\"\r\nContent-Type: text/plain\r\n\r\nB\r\n"
      "--------------------------b97eea0156248ac4--\r\n";
  EXPECT_THAT(
      parts_of("--------------------------6045f2971db0985a\r\n"
               "Content-Disposition: form-data; name=\"both\"\r\nContent-Type: " +
                   inner_type + "\r\n\r\n" + inner + "\r\n--------------------------6045f2971db0985a--\r\n",
               "multipart/form-data; boundary=------------------------6045f2971db0985a"),
      ElementsAre("both(" + inner_type + ")" + inner));
  EXPECT_THAT(parts_of(inner, inner_type), ElementsAre("[a.png](image/png)A", "[b.txt](text/plain)B"));
}

TEST(multipart, reads_all_that_the_grammar_allows) {
  for (const auto& [body, parts] : std::vector<std::pair<std::string, part_texts>>{
           {"--B--", {}},
           {"preamble --B\r\n--B \t\r\n\r\nx\r\n--B-- \r\nepilogue\r\n--B\r\n", {"(text/plain)x"}},
           {"\r\n--B\r\nContent-Type: a/b\r\n\r\n--B\r\n\r\n--B--", {"(a/b)", "(text/plain)"}},
           {"--B\r\ncontent-type:\r\n a/b;\r\n\tc=d \r\n\r\n\r\n\r\n--B--", {"(a/b; c=d)\r\n"}},
       }) {
    EXPECT_EQ(parts_of(body, "Multipart/Mixed; Boundary=\"B\""), parts) << body;
  }
}

TEST(multipart, keeps_data_that_is_nearly_a_boundary) {
  for (const std::string data : {"-", "--", "\r", "\r\r\n", "x--B", "x\n--B", "\r\n-\r\n--\r\n--b\r\n--"}) {
    EXPECT_THAT(parts_of(part_a + data + "\r\n--B--"), ElementsAre("a(text/plain)" + data));
  }
}

TEST(multipart, gives_file_names_without_folders) {
  for (const auto& [sent, name] : std::vector<std::pair<std::string, std::string>>{
           {R"("")", ""},
           {"plain.txt", "plain.txt"},
           {R"("../../a.txt")", "a.txt"},
           {R"("C:\Users\me\a;b.txt")", "a;b.txt"},
           {R"("a\")", ""},
           {R"("a/..")", ""},
           {R"("..%2Fa%00%22%0A")", "..%2Fa%00\"\n"},
           {R"("say \"hi\"")", R"(say "hi")"},
       }) {
    EXPECT_EQ(head_of("Content-Disposition: form-data; name=a; filename=" + sent).file_name, name);
  }
}

TEST(multipart, gives_the_other_fields_of_a_head) {
  const part_head head = head_of("Content-Disposition: form-data; name=\"a\\\\b\"\r\nX-Note:  one ");
  EXPECT_EQ(head.name, R"(a\\b)");
  EXPECT_EQ(head.fields.size(), 2U);
  EXPECT_EQ(head.field("x-note"), "one");
  EXPECT_EQ(head.field("x-other"), std::nullopt);
}

TEST(multipart, that_is_malformed_gives_an_error_and_no_part) {
  for (const auto& [body, cause] : std::vector<std::pair<std::string, std::string>>{
           {part_a + "x\r\n--Bx\r\n--B--", "followed by CRLF or two dashes"},
           {part_a + "x\r\n--B-\r\n", "followed by CRLF"},
           {part_a + "x\r\n--B --", "followed by CRLF"},
           {"--B\n", "followed by CRLF"},
           {"--B\r\nA: b\n\r\n", "must end with CRLF"},
           {"--B\r\nA: b\rc\r\n", "control character"},
           {"--B\r\nA b\r\n", "no field"},
           {"--B\r\n A: b\r\n", "no field"},
           {"--B\r\nA: b\r\n--B--\r\n", "inside a part's head"},
           {"--B\r\n\r\n", "needs Content-Disposition"},
           {"--B\r\nContent-Disposition: form-data\r\n\r\n", "with a name"},
           {"--B\r\nContent-Disposition: inline; name=a\r\n\r\n", "form-data"},
           {"--B\r\nContent-Disposition: form-data; name=a; name=b\r\n\r\n", "comes twice"},
           {"--B\r\nContent-Disposition: a\r\ncontent-disposition: b\r\n\r\n", "two of Content-Disposition"},
       }) {
    EXPECT_THAT(parts_of(body), ElementsAre(HasSubstr(cause))) << body;
  }
}

TEST(multipart, needs_a_type_with_a_boundary) {
  const std::string longest = "multipart/form-data; boundary=" + std::string(70, 'x');
  EXPECT_NO_THROW(multipart_parser{longest});
  for (const std::string& type : part_texts{"", "text/plain; boundary=B", "multipart/form-data",
                                            "multipart/form-data; boundary=\"\"", longest + "x"}) {
    EXPECT_EQ(test::thrown_by([&] { multipart_parser{type}; }), errc::malformed) << type;
  }
}

TEST(multipart, that_is_cut_anywhere_is_an_error_and_its_last_part_has_no_end) {
  const std::string body = part_a + "data\r\n--B--";
  for (std::size_t size = 0; size < body.size(); ++size) {
    multipart_parser parser(form_type);
    bytes piece = bytes::copy_of(body.substr(0, size));
    while (const auto event = parser.next(piece)) EXPECT_FALSE(std::holds_alternative<part_end>(*event));
    EXPECT_EQ(test::thrown_by([&] { parser.finish(); }), errc::truncated) << size;
  }
  EXPECT_THAT(parts_of(part_a + "data"),
              ElementsAre("error: read a multipart body: it ends before its closing boundary"));
}

TEST(multipart, stays_failed) {
  multipart_parser parser(form_type);
  for (const char* text : {"--Bx", "--"}) {
    bytes piece = bytes::copy_of(text);
    EXPECT_EQ(test::thrown_by([&] { parser.next(piece); }), errc::malformed);
  }
  EXPECT_EQ(test::thrown_by([&] { parser.finish(); }), errc::malformed);
}

TEST(multipart, keeps_exactly_to_its_limits) {
  const std::string body = part_a + "1\r\n" + part_a + "2\r\n--B--";
  const std::size_t head_size = part_a.size() - std::string_view("--B\r\n").size();
  EXPECT_THAT(parts_of(body, form_type, {.max_head = head_size, .max_parts = 2}),
              ElementsAre("a(text/plain)1", "a(text/plain)2"));
  EXPECT_THAT(parts_of(body, form_type, {.max_parts = 1}),
              ElementsAre("a(text/plain)1", HasSubstr("more than 1 parts")));
  EXPECT_THAT(parts_of(body, form_type, {.max_head = head_size - 1}), ElementsAre(HasSubstr("longer than")));
  EXPECT_THAT(parts_of("--B\r\nendless line", form_type, {.max_head = 8}),
              ElementsAre(HasSubstr("longer than 8 bytes")));
}

TEST(multipart, gives_data_at_once_and_without_a_copy) {
  multipart_parser parser(form_type);
  bytes head = bytes::copy_of(part_a);
  ASSERT_TRUE(parser.next(head));
  const bytes block = bytes::copy_of(std::string(65536, 'x') + "\r\n-");
  for (int round = 0; round < 3; ++round) {
    bytes piece = block.share();
    if (round != 0) {
      EXPECT_EQ(std::get<bytes>(parser.next(piece).value()), "\r\n-");
    }
    const bytes data = std::get<bytes>(parser.next(piece).value());
    EXPECT_EQ(static_cast<const void*>(data.data()), block.data());
    EXPECT_EQ(data.size(), 65536U);
    EXPECT_FALSE(parser.next(piece));
    EXPECT_TRUE(piece.empty());
  }
}

}  // namespace
}  // namespace sluice::http::multipart_test
