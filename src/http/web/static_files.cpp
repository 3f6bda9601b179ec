// From a request's path to a file.

#include <sluice/http/static_files.hpp>

#include <sluice/http/media_type.hpp>
#include <sluice/http/percent_encoding.hpp>
#include <sluice/http/status.hpp>

namespace sluice::http {
namespace {

response answer_for_unserved_file(const error& cause) {
  if (cause == std::errc::permission_denied) return response::for_error(status_error(403));
  if (cause == std::errc::no_such_file_or_directory || cause == std::errc::is_a_directory)
    return response::for_error(status_error(404));
  throw cause;
}

/// The reference is one escaped segment, so it cannot name another host, and it holds behind a proxy that
/// changes the path's prefix.
response redirect_into_folder(const request_head& asked, std::string_view folder) {
  std::string location = percent_encode(folder.substr(folder.rfind('/') + 1)) + '/';
  if (!asked.query().empty()) location.append("?").append(asked.query());
  return response::redirect(location, 301);
}

struct folder_route {
  response operator()(const request& asked) const {
    if (asked.method() != "GET" && asked.method() != "HEAD")
      return response::for_error(status_error(405)).with("Allow", "GET, HEAD");
    // The router takes "a%2Fb" for one segment, so it would dodge a route that guards "a/".
    if (asked.path().contains("%2F") || asked.path().contains("%2f"))
      return response::for_error(status_error(404));

    std::string path = '/' + asked.parameter(options.parameter);
    const bool names_folder = path.ends_with('/');
    if (names_folder) path += options.index;
    result<found_file> found = root.find(path);
    if (!found && found.error() == std::errc::is_a_directory && !names_folder) {
      found = root.find(path + '/' + options.index);
      if (found) return redirect_into_folder(asked, path);
    }
    if (!found) return answer_for_unserved_file(found.error());

    response answer = file_response(asked, *found, media_type_of(path));
    if (answer.status < 400 && !options.cache_control.empty())
      answer.headers.add("Cache-Control", options.cache_control);
    return answer;
  }

  file_root root;
  static_files_options options;
};

}  // namespace

route static_files(file_root root, const static_files_options& options) {
  if (options.index.contains('/') || !is_field_value(options.cache_control)) {
    throw error(std::errc::invalid_argument, "serve static files",
                "the index must be a name without a slash, and cache_control a field's value");
  }
  return folder_route{.root = std::move(root), .options = options};
}

route static_files(const std::string& folder, const static_files_options& options) {
  result<file_root> root = file_root::open(folder);
  if (!root) throw root.error();
  return static_files(std::move(*root), options);
}

}  // namespace sluice::http
