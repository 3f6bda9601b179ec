#include <sluice/http/static_files.hpp>

#include <sys/fsuid.h>
#include <unistd.h>

#include <filesystem>

#include <sluice/http/url.hpp>

#include "http/web_visit.hpp"
#include "support/descriptor_limit.hpp"
#include "support/log_capture.hpp"
#include "support/scratch_folder.hpp"
#include "support/thrown_by.hpp"

namespace sluice::http::web_test::static_files_test {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

/// A root, with a secret beside it.
class a_static_folder : public ::testing::Test {
 protected:
  a_static_folder() {
    top.write("secret", "secret");
    top.write("root/a.txt", "0123456789");
    top.write("root/site/index.html", "home");
    top.write("root/private/key", "secret");
    fs::last_write_time(top / "root/a.txt", fs::file_time_type::clock::now() - std::chrono::hours(1));
    routes.get("/files/*path", static_files(top / "root", {.cache_control = "max-age=60"}));
  }

  seen_response ask(std::string_view line, headers fields = {}) {
    return visit(routes).ask(line, std::move(fields));
  }
  seen_response get_a(headers fields = {}) { return ask("GET /files/a.txt", std::move(fields)); }

  test::scratch_folder top;
  router routes;
};

TEST_F(a_static_folder, serves_files_of_any_size_with_their_types_and_validators) {
  for (const std::size_t size : {0U, 1U, 32U << 10, (32U << 10) + 1, 200'000U}) {
    top.write("root/b c.css", random_digits(size));
    const seen_response seen = ask("GET /files/b%20c.css?v=1");
    EXPECT_EQ(seen.status, 200);
    EXPECT_TRUE(seen.body == random_digits(size)) << size;
    EXPECT_EQ(seen["Content-Length"], std::to_string(size));
    EXPECT_EQ(seen["Content-Type"], "text/css; charset=utf-8");
    EXPECT_EQ(seen["Cache-Control"], "max-age=60");
    EXPECT_EQ(seen["Accept-Ranges"], "bytes");
    EXPECT_TRUE(seen["ETag"].starts_with('"'));
    EXPECT_TRUE(parse_date(seen["Last-Modified"]));
  }
}

TEST_F(a_static_folder, gives_a_small_file_as_bytes_and_leaves_a_large_one_to_sendfile) {
  top.write("root/large", random_digits(100'000));
  const file_root root = file_root::open(top / "root").value();
  EXPECT_EQ(file_response({"GET", "/"}, root.find("a.txt").value(), "a/b").body.view(), "0123456789");
  const response large =
      file_response({"GET", "/", {{"Range", "bytes=10-"}}}, root.find("large").value(), "a/b");
  ASSERT_TRUE(large.streamed && large.streamed->as_file());
  EXPECT_EQ(large.streamed->as_file()->offset(), 10U);
}

TEST_F(a_static_folder, never_sends_a_file_that_has_shrunk_as_a_whole_one) {
  const found_file found = file_root::open(top / "root")->find("a.txt").value();
  fs::resize_file(top / "root/a.txt", 4);
  EXPECT_EQ(test::thrown_by([&] { file_response({"GET", "/"}, found, "a/b"); }), errc::truncated);
}

TEST_F(a_static_folder, answers_head_as_get_without_the_body_and_ignores_its_range) {
  const seen_response head = ask("HEAD /files/a.txt", {{"Range", "bytes=0-1"}});
  EXPECT_EQ(head.status, 200);
  for (const char* name : {"Content-Length", "Content-Type", "ETag", "Last-Modified"})
    EXPECT_EQ(head[name], get_a()[name]);
}

TEST_F(a_static_folder, heeds_conditions) {
  const std::string tag = get_a()["ETag"];
  const std::string modified = get_a()["Last-Modified"];
  const std::string long_ago = "Sun, 06 Nov 1994 08:49:37 GMT";
  const seen_response unchanged = get_a({{"If-None-Match", "\"other\""}, {"If-None-Match", tag}});
  EXPECT_EQ(unchanged.status, 304);
  EXPECT_EQ(unchanged["ETag"], tag);
  EXPECT_EQ(unchanged["Cache-Control"], "max-age=60");
  EXPECT_EQ(get_a({{"If-Modified-Since", modified}}).status, 304);
  EXPECT_EQ(get_a({{"If-Modified-Since", long_ago}}).status, 200);
  EXPECT_EQ(get_a({{"If-Match", tag}}).status, 200);
  EXPECT_EQ(get_a({{"If-Unmodified-Since", long_ago}}).status, 412);
  const seen_response failed = get_a({{"If-Match", "\"other\""}});
  EXPECT_EQ(failed.status, 412);
  EXPECT_EQ(failed["Cache-Control"], "(none)");

  EXPECT_EQ(get_a({{"Range", "bytes=0-1"}, {"If-Range", tag}}).body, "01");
  top.write("root/a.txt", "abcdefghij");
  EXPECT_EQ(get_a({{"Range", "bytes=0-1"}, {"If-Range", tag}}).body, "abcdefghij");
  EXPECT_EQ(get_a({{"If-None-Match", tag}}).status, 200);
}

TEST_F(a_static_folder, never_dates_a_file_in_the_future) {
  fs::last_write_time(top / "root/a.txt", fs::file_time_type::clock::now() + std::chrono::hours(24));
  const date modified = parse_date(get_a()["Last-Modified"]).value();
  EXPECT_TRUE(modified <= current_date());
}

TEST_F(a_static_folder, serves_one_range_and_refuses_one_past_the_end) {
  const seen_response part = get_a({{"Range", "bytes=-3"}});
  EXPECT_EQ(part.status, 206);
  EXPECT_EQ(part.body, "789");
  EXPECT_EQ(part["Content-Range"], "bytes 7-9/10");
  EXPECT_EQ(part["ETag"], get_a()["ETag"]);
  const seen_response past = get_a({{"Range", "bytes=10-"}});
  EXPECT_EQ(past.status, 416);
  EXPECT_EQ(past["Content-Range"], "bytes */10");
  EXPECT_EQ(get_a({{"Range", "bytes=3-1"}}).status, 200);
}

TEST_F(a_static_folder, frames_several_ranges_with_a_boundary_that_no_file_can_know) {
  const std::string content = random_digits(200'000);
  top.write("root/b.png", content);
  const seen_response seen = ask("GET /files/b.png", {{"Range", "bytes=1000-, 2-3"}});
  ASSERT_THAT(seen["Content-Type"], ::testing::StartsWith("multipart/byteranges; boundary="));
  const std::string start = "\r\n--" + seen["Content-Type"].substr(seen["Content-Type"].find('=') + 1);
  const std::string head = start + "\r\nContent-Type: image/png\r\nContent-Range: bytes ";
  EXPECT_EQ(seen.status, 206);
  EXPECT_TRUE(seen.body == head + "1000-199999/200000\r\n\r\n" + content.substr(1000) + head +
                               "2-3/200000\r\n\r\n" + content.substr(2, 2) + start + "--\r\n");
  EXPECT_EQ(seen["Content-Length"], std::to_string(seen.body.size()));
  EXPECT_NE(ask("GET /files/b.png", {{"Range", "bytes=0-0,2-3"}})["Content-Type"], seen["Content-Type"]);
}

TEST_F(a_static_folder, serves_a_folders_index_and_hides_a_folder_that_has_none) {
  EXPECT_EQ(ask("GET /files/site/").body, "home");
  EXPECT_EQ(ask("GET /files/site/")["Content-Type"], "text/html; charset=utf-8");
  top.write("root/odd/index.html/a", "");
  for (const std::string path : {"", "private", "private/", "a.txt/", "odd", "odd/"})
    EXPECT_EQ(ask("GET /files/" + path).status, 404) << path;

  routes.get("/bare/*rest", static_files(top / "root", {.parameter = "rest", .index = ""}));
  EXPECT_EQ(ask("GET /bare/site/").status, 404);
  EXPECT_EQ(ask("GET /bare/site").status, 404);
  EXPECT_EQ(ask("GET /bare/a.txt")["Cache-Control"], "(none)");
}

TEST_F(a_static_folder, adds_a_folders_slash_and_never_redirects_to_another_host) {
  routes.get("/*path", static_files(top / "root"));
  for (const std::string folder : {"other.test", "\\other.test", "http:other.test", "a\r\nb", "a/b"})
    top.write("root/" + folder + "/index.html", "");
  for (const auto& [target, wanted] :
       std::vector<std::pair<std::string, std::string>>{{"/files/site?a=b", "/files/site/?a=b"},
                                                        {"/a/b", "/a/b/"},
                                                        {"/%5Cother.test", "/%5Cother.test/"},
                                                        {"/http:other.test", "/http%3Aother.test/"},
                                                        {"/a%0D%0Ab", "/a%0D%0Ab/"}}) {
    const seen_response seen = ask("GET " + target);
    EXPECT_EQ(seen.status, 301) << target;
    EXPECT_EQ(url::parse("http://test" + target)->resolve(seen["Location"])->to_string(),
              "http://test" + wanted);
  }
  EXPECT_EQ(ask("GET //other.test").status, 404);
  EXPECT_EQ(ask("GET /%2Fother.test").status, 404);
}

TEST_F(a_static_folder, serves_nothing_from_outside_its_root_however_the_path_is_escaped) {
  fs::create_symlink("../secret", top / "root/link");
  fs::create_symlink("../../secret", top / "root/private/index.html");
  top.write("root/.env", "secret");
  for (const std::string& path : std::vector<std::string>{
           "../secret", "%2e%2e/secret", "..%2fsecret", "%2E%2E%2Fsecret", "%252e%252e/secret", "..%5csecret",
           "%c0%ae%c0%ae/secret", "site/../../secret", top / "secret", "link", "private/", "private", ".env",
           "%2eenv", "a.txt%00", std::string(5000, 'a')}) {
    EXPECT_EQ(ask("GET /files/" + path).status, 404) << path;
  }
  EXPECT_EQ(ask("GET /files/%2").status, 400);
}

TEST_F(a_static_folder, lets_no_other_spelling_dodge_a_route_that_guards_a_folder) {
  routes.get("/files/private/*rest", [](const request& /*asked*/) { return response(401); });
  for (const std::string path : {"private/key", "%70rivate/key"})
    EXPECT_EQ(ask("GET /files/" + path).status, 401);
  for (const std::string path :
       {"private%2Fkey", "private%2fkey", "/private/key", "./private/key", "site/../private/key"})
    EXPECT_EQ(ask("GET /files/" + path).status, 404) << path;
}

TEST_F(a_static_folder, forbids_a_file_that_it_may_not_read) {
  fs::permissions(top / "root/a.txt", fs::perms::none);
  setfsuid(geteuid() == 0 ? 1 : geteuid());  // Root may read any file.
  const int status = get_a().status;
  setfsuid(geteuid());
  EXPECT_EQ(status, 403);
}

TEST_F(a_static_folder, does_not_call_a_file_missing_for_lack_of_descriptors) {
  const test::log_capture log(log_level::error);
  const test::descriptor_limit limit;
  visit client(routes);
  const std::vector<descriptor> all = limit.use_up();
  EXPECT_EQ(client.ask("GET /files/a.txt").status, 500);
  EXPECT_THAT(log.lines(), ::testing::ElementsAre(HasSubstr("/files/a.txt")));
}

TEST_F(a_static_folder, refuses_other_methods_and_bad_settings) {
  routes.any("/any/*path", static_files(top / "root"));
  EXPECT_EQ(ask("DELETE /any/a.txt").status, 405);
  EXPECT_EQ(ask("DELETE /any/a.txt")["Allow"], "GET, HEAD");
  EXPECT_THAT(test::thrown_by([&] { static_files(top / "none"); }).message(), HasSubstr("none"));
  EXPECT_EQ(test::thrown_by([&] { static_files(top.path(), {.index = "../a"}); }),
            std::errc::invalid_argument);
  EXPECT_EQ(test::thrown_by([&] { static_files(top.path(), {.cache_control = "a\r\nb"}); }),
            std::errc::invalid_argument);
}

}  // namespace
}  // namespace sluice::http::web_test::static_files_test
