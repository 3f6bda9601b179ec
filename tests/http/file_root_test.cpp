#include <sluice/http/file_root.hpp>

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <array>
#include <filesystem>
#include <vector>

#include <sluice/http/media_type.hpp>

#include "support/descriptor_limit.hpp"
#include "support/scratch_folder.hpp"

namespace sluice::http::file_root_test {
namespace {

namespace fs = std::filesystem;
using namespace std::literals;

/// A root, with a secret beside it.
class a_file_root : public ::testing::Test {
 protected:
  a_file_root() {
    top.write("secret", "secret");
    top.write("root/a.txt", "a");
    top.write("root/folder/b c.txt", "b");
  }

  void link(std::string_view path, const fs::path& target) { fs::create_symlink(target, top / path); }
  file_root root(const file_root_options& options = {}) {
    return file_root::open(top / "root", options).value();
  }

  static std::string content_of(const result<found_file>& found) {
    if (found) return source(found->content).read(100).to_string();
    if (found.error() == std::errc::is_a_directory) return "(folder)";
    return found.error() == std::errc::no_such_file_or_directory ? "(not found)" : found.error().message();
  }

  test::scratch_folder top;
};

TEST_F(a_file_root, tells_files_from_folders_and_from_nothing) {
  top.write("root/empty", "");
  top.write("root/%61", "escaped");
  for (const auto& [path, content] : std::vector<std::pair<std::string, std::string_view>>{
           {"/a.txt", "a"},
           {"a.txt", "a"},
           {"/folder/b c.txt", "b"},
           {"/empty", ""},
           {"/%61", "escaped"},
           {"", "(folder)"},
           {"/", "(folder)"},
           {"/folder", "(folder)"},
           {"/folder/", "(folder)"},
           {"/none", "(not found)"},
           {"/a.txt/", "(not found)"},
           {"/a.txt\0.png"s, "(not found)"},
           {std::string(5000, 'x'), "(not found)"},
       }) {
    EXPECT_EQ(content_of(root().find(path)), content) << path;
  }
}

TEST_F(a_file_root, has_one_spelling_for_each_file) {
  for (const char* path :
       {"//a.txt", "/./a.txt", "/folder/../a.txt", "/folder//b c.txt", "/folder/.", "//"}) {
    EXPECT_EQ(content_of(root({.show_dot_files = true}).find(path)), "(not found)") << path;
  }
}

TEST_F(a_file_root, is_left_by_no_path_and_no_link) {
  link("root/relative", "../secret");
  link("root/absolute", top / "secret");
  link("root/up", "..");
  link("root/loop", "loop");
  const std::string absolute = top / "secret";
  for (const std::string& path : {"/../secret"s, ".."s, "/folder/../../secret"s, absolute, "/" + absolute,
                                  "/relative"s, "/absolute"s, "/up"s, "/up/secret"s, "/loop"s}) {
    EXPECT_EQ(content_of(root({.show_dot_files = true}).find(path)), "(not found)") << path;
  }
}

TEST_F(a_file_root, follows_links_that_stay_inside) {
  link("root/folder/back", "../a.txt");
  link("root/alias", "folder");
  EXPECT_EQ(content_of(root().find("/alias/back")), "a");
}

TEST_F(a_file_root, stays_the_folder_that_was_opened) {
  const file_root opened = root();
  fs::rename(top / "root", top / "moved");
  link("root", ".");
  EXPECT_EQ(content_of(opened.find("/a.txt")), "a");
  EXPECT_EQ(content_of(opened.find("/secret")), "(not found)");
}

TEST_F(a_file_root, hides_dot_files_unless_told_otherwise) {
  fs::create_directory(top / "root/.git");
  top.write("root/.git/config", "hidden");
  top.write("root/folder/.env", "hidden");
  for (const char* path : {"/.git/config", "/folder/.env"}) {
    EXPECT_EQ(content_of(root().find(path)), "(not found)");
    EXPECT_EQ(content_of(root({.show_dot_files = true}).find(path)), "hidden");
  }
}

TEST_F(a_file_root, neither_waits_for_a_fifo_nor_serves_a_socket) {
  ASSERT_EQ(mkfifo((top / "root/fifo").c_str(), 0600), 0);
  ASSERT_EQ(mknod((top / "root/socket").c_str(), S_IFSOCK | 0600, 0), 0);
  EXPECT_EQ(content_of(root().find("/fifo")), "(not found)");
  EXPECT_EQ(content_of(root().find("/socket")), "(not found)");
}

TEST_F(a_file_root, does_not_pass_off_a_shortage_as_a_missing_file) {
  const file_root opened = root();
  const test::descriptor_limit limit;
  const std::vector<descriptor> all = limit.use_up();
  EXPECT_EQ(opened.find("/a.txt").error(), std::errc::too_many_files_open);
}

TEST_F(a_file_root, gives_an_entity_tag_that_changes_with_the_size_and_within_a_second) {
  const auto found_after = [&](std::string_view content, long nanoseconds) {
    top.write("root/a.txt", content);
    const std::array<timespec, 2> times{{{0, 0}, {0x1234, nanoseconds}}};
    EXPECT_EQ(utimensat(AT_FDCWD, (top / "root/a.txt").c_str(), times.data(), 0), 0);
    return root().find("/a.txt").value();
  };
  const found_file first = found_after("abc", 255);
  EXPECT_EQ(first.content.size(), 3U);
  EXPECT_EQ(first.modified, date(0x1234s));
  EXPECT_EQ(first.entity_tag, R"("1234.ff-3")");
  EXPECT_NE(found_after("abc", 256).entity_tag, first.entity_tag);
  EXPECT_NE(found_after("abcd", 255).entity_tag, first.entity_tag);
}

TEST_F(a_file_root, must_be_a_folder) {
  const std::string none = top / "none";
  EXPECT_EQ(file_root::open(none).error().message(),
            "open the folder " + none + ": no such file or directory");
  EXPECT_EQ(file_root::open(top / "secret").error(), std::errc::not_a_directory);
}

TEST(media_types, go_by_the_last_extension_in_any_letter_case) {
  for (const auto& [path, type] : std::vector<std::pair<std::string_view, std::string_view>>{
           {"/index.html", "text/html; charset=utf-8"},
           {"app.min.mjs", "text/javascript; charset=utf-8"},
           {"PHOTO.JPG", "image/jpeg"},
           {"all.tar.gz", "application/gzip"},
           {"html", "application/octet-stream"},
           {"a.html/b", "application/octet-stream"},
           {"a.", "application/octet-stream"},
       }) {
    EXPECT_EQ(media_type_of(path), type) << path;
  }
}

}  // namespace
}  // namespace sluice::http::file_root_test
