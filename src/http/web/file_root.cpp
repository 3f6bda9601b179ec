#include <sluice/http/file_root.hpp>

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <expected>

#include "http/formats/splitting.hpp"

namespace sluice::http {
namespace {

std::expected<descriptor, std::errc> open_at(int folder, const std::string& path, open_how how) {
  // The kernel gives up on a ".." in a link whenever anything on the machine is renamed at the same time.
  constexpr int most_tries = 16;
  if (path.contains('\0')) return std::unexpected(std::errc::no_such_file_or_directory);
  for (int tries = 1;; ++tries) {
    const long number = syscall(SYS_openat2, folder, path.c_str(), &how, sizeof how);
    if (number >= 0) return descriptor(static_cast<int>(number));
    if (errno != EINTR && (errno != EAGAIN || tries >= most_tries)) return std::unexpected(std::errc{errno});
  }
}

/// Each file then has one spelling, so that a rule about a path's prefix cannot be dodged with another.
bool is_plain_path(std::string_view path, const file_root_options& options) noexcept {
  while (!path.empty()) {
    const std::string_view name = take_until('/', path);
    if (name.empty() || name == "." || name == "..") return false;
    if (name.starts_with('.') && !options.show_dot_files) return false;
  }
  return true;
}

/// A peer must not learn from the answer what lies outside the root.
std::errc as_told_to_peers(std::errc cause) noexcept {
  switch (cause) {
    case std::errc::cross_device_link:  // It leads out.
    case std::errc::too_many_symbolic_link_levels:
    case std::errc::not_a_directory:
    case std::errc::filename_too_long:
    case std::errc::no_such_device:
    case std::errc::no_such_device_or_address: return std::errc::no_such_file_or_directory;
    default: return cause;
  }
}

std::string entity_tag_of(const timespec& modified, std::uint64_t size) {
  const auto hexadecimal = [](auto number) {
    std::array<char, 17> digits{};
    return std::string(digits.begin(), std::to_chars(digits.begin(), digits.end(), number, 16).ptr);
  };
  return '"' + hexadecimal(modified.tv_sec) + '.' + hexadecimal(modified.tv_nsec) + '-' + hexadecimal(size) +
         '"';
}

}  // namespace

result<file_root> file_root::open(const std::string& folder, const file_root_options& options) {
  auto opened =
      open_at(AT_FDCWD, folder, {.flags = O_PATH | O_DIRECTORY | O_CLOEXEC, .mode = 0, .resolve = 0});
  if (!opened) return std::unexpected(error(opened.error(), "open the folder " + folder));
  return file_root(std::make_shared<const descriptor>(std::move(*opened)), options);
}

result<found_file> file_root::find(std::string_view path) const {
  const auto failure = [path](std::errc cause) {
    return std::unexpected(error(cause, "find " + std::string(path)));
  };
  skip_prefix("/", path);
  if (!is_plain_path(path, options_)) return failure(std::errc::no_such_file_or_directory);

  // Without O_NONBLOCK, opening a FIFO would wait for its writer.
  auto opened = open_at(folder_->get(), path.empty() ? "." : std::string(path),
                        {.flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY,
                         .mode = 0,
                         .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS});
  if (!opened) return failure(as_told_to_peers(opened.error()));

  struct stat about{};
  if (fstat(opened->get(), &about) != 0) return failure(std::errc{errno});
  if (S_ISDIR(about.st_mode)) return failure(std::errc::is_a_directory);
  if (!S_ISREG(about.st_mode)) return failure(std::errc::no_such_file_or_directory);

  const auto size = static_cast<std::uint64_t>(about.st_size);
  return found_file{.content = file::adopt(std::move(*opened), size),
                    .modified = date(std::chrono::seconds(about.st_mtim.tv_sec)),
                    .entity_tag = entity_tag_of(about.st_mtim, size)};
}

}  // namespace sluice::http
