#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <sluice/base/descriptor.hpp>
#include <sluice/base/error.hpp>
#include <sluice/channel/source.hpp>
#include <sluice/http/date.hpp>

namespace sluice::http {

/// What a `file_root` lets be found.
struct file_root_options {
  /// Whether files and folders whose names start with a dot, such as ".git", can be found.
  bool show_dot_files = false;
};

/// An open file, with what conditional requests ask about it.
struct found_file {
  file content;

  /// As the file system has it. `Last-Modified` must not be in the future, and this can be.
  date modified;

  /// For `ETag`. It is strong, and made of the size and the time in nanoseconds.
  std::string entity_tag;
};

/// A folder from which no path leads out. The kernel sees to that, so it holds while files and links change.
///
/// It stays the folder that was opened, whatever becomes of its name. Copies share it, and any thread may use
/// them.
class file_root {
 public:
  /// Fails unless that is a folder which can be opened.
  [[nodiscard]] static result<file_root> open(const std::string& folder,
                                              const file_root_options& options = {});

  /// Opens the regular file at a path that is percent-decoded already. One "/" may lead it.
  ///
  /// A folder is `std::errc::is_a_directory`. `std::errc::no_such_file_or_directory` stands for all that is
  /// not to be served: a path with ".", "..", "//" or NUL, a hidden name, a FIFO, a device, and a link that
  /// is absolute or leads out. Other errors are the system's, such as a lack of permission or of descriptors.
  [[nodiscard]] result<found_file> find(std::string_view path) const;

 private:
  file_root(std::shared_ptr<const descriptor> folder, const file_root_options& options) noexcept
      : folder_(std::move(folder)), options_(options) {}

  std::shared_ptr<const descriptor> folder_;
  file_root_options options_;
};

}  // namespace sluice::http
