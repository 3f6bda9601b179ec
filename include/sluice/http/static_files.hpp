#pragma once

#include <string>
#include <string_view>

#include <sluice/http/file_root.hpp>
#include <sluice/http/router.hpp>

namespace sluice::http {

/// How `static_files` finds a file, and what it says of it.
struct static_files_options {
  /// The `*name` in the route's pattern that stands for the file's path.
  std::string parameter = "path";

  /// The file that is served for its folder. If it is empty or missing, the folder gets 404.
  std::string index = "index.html";

  /// The value of `Cache-Control`, such as "max-age=3600". If it is empty, there is none.
  std::string cache_control = {};
};

/// A route for the files beneath a folder: `routes.get("/files/*path", http::static_files("public"))`.
///
/// What `file_root` does not find gets 404, and so does a path with an escaped slash. A file that may not be
/// read gets 403. A folder's path without its last slash is redirected.
///
/// Files are opened and read on the channel's loop, so a slow disk holds that up.
route static_files(file_root root, const static_files_options& options = {});

/// Throws if the folder cannot be opened.
route static_files(const std::string& folder, const static_files_options& options = {});

/// For a route that chooses the file itself: the answer to a GET or a HEAD, by its conditions and ranges. Its
/// status is 200, 206, 304, 412 or 416.
response file_response(const request_head& asked, const found_file& found, std::string_view content_type);

}  // namespace sluice::http
