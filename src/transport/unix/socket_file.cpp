#include "transport/unix/socket_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <thread>

#include "base/socket_calls.hpp"

namespace sluice::detail {
namespace {

using file_status = struct stat;

/// Whether `path` itself, and not what a link there leads to, is that file.
bool is_at(const std::filesystem::path& path, const file_status& file) noexcept {
  file_status found{};
  return lstat(path.c_str(), &found) == 0 && found.st_dev == file.st_dev && found.st_ino == file.st_ino;
}

/// A datagram socket asks, because a stream socket that is there then gets no connection, and answers with
/// another error even if it does not listen yet.
bool has_no_socket(const address& where, const std::string& doing) {
  const descriptor probe(value_or_throw(system_call(socket, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), doing));
  const system_result<void> answer = sockets().connect(probe.get(), where);
  return !answer && answer.error() == std::errc::connection_refused;
}

/// Without it, two servers could both find a file stale, and the slower would remove the other's new one.
class directory_lock {
 public:
  directory_lock(const std::filesystem::path& directory, const std::string& doing)
      : directory_(
            value_or_throw(system_call(open, directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), doing)) {
    // A server holds it for a few system calls. Any other program may hold it for ever.
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
    while (true) {
      const auto locked = system_call(flock, directory_.get(), LOCK_EX | LOCK_NB);
      if (locked) return;
      if (locked.error() != std::errc::operation_would_block || std::chrono::steady_clock::now() > deadline)
        throw error(locked.error(), doing);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
  directory_lock(const directory_lock&) = delete;
  directory_lock& operator=(const directory_lock&) = delete;

  // Closing alone would leave it with a child that was forked meanwhile.
  ~directory_lock() { flock(directory_.get(), LOCK_UN); }

 private:
  descriptor directory_;
};

/// Returns if the path may be free now.
void remove_if_stale(const descriptor& obstacle, const address& where, const std::filesystem::path& path,
                     const std::string& doing) {
  file_status file{};
  if (fstat(obstacle.get(), &file) != 0 || !is_at(path, file)) return;
  if (!S_ISSOCK(file.st_mode))
    throw error(std::errc::address_in_use, doing, "a file that is no socket is there");
  if (!has_no_socket(where, doing)) return;
  const std::string removing = doing + ": remove the stale socket file";
  const directory_lock lock(path.parent_path(), removing + ": lock its directory");
  if (is_at(path, file)) value_or_throw(system_call(unlink, path.c_str()), removing);
}

void bind_to_path(int socket, const address& where, const std::filesystem::path& path,
                  const std::string& doing) {
  constexpr int most_attempts = 3;
  for (int attempt = 1;; ++attempt) {
    // While it is open, no new file gets its number. And a bind waits for any other that is making a file in
    // that directory, so after ours this file has its socket, or never will.
    const descriptor obstacle(open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    const system_result<void> bound = sockets().bind(socket, where);
    if (bound || bound.error() != std::errc::address_in_use || attempt == most_attempts)
      return value_or_throw(bound, doing);
    remove_if_stale(obstacle, where, path, doing);
  }
}

}  // namespace

struct socket_file::identity {
  std::filesystem::path path;
  file_status file;
};

void socket_file::remover::operator()(identity* own) const noexcept {
  if (is_at(own->path, own->file)) unlink(own->path.c_str());
  delete own;
}

socket_file socket_file::bind(int socket, const address& where, const socket_file_options& options,
                              const std::string& doing) {
  const bool has_path = !where.name().empty() && !where.name().starts_with('@');
  const std::string setting = doing + ": set mode";
  if (options.mode && (!has_path || *options.mode > 0777)) {
    throw error(std::errc::invalid_argument, setting,
                has_path ? "it must be from 0 to 0777" : "an abstract name has no file, and is open to all");
  }
  if (!has_path) {
    value_or_throw(sockets().bind(socket, where), doing);
    return {};
  }
  // The file starts with the socket's mode less the umask, so it never allows more than was asked for.
  if (options.mode) value_or_throw(system_call(fchmod, socket, *options.mode), setting);
  const std::filesystem::path path = std::filesystem::absolute(where.name());
  bind_to_path(socket, where, path, doing);

  socket_file made;
  file_status file{};
  value_or_throw(system_call(lstat, path.c_str(), &file), doing);
  if (!options.keep && S_ISSOCK(file.st_mode)) made.own_.reset(new identity{path, file});
  if (options.mode && (file.st_mode & 0777) != *options.mode) {
    value_or_throw(system_call(fchmodat, AT_FDCWD, path.c_str(), *options.mode, AT_SYMLINK_NOFOLLOW),
                   setting);
  }
  return made;
}

}  // namespace sluice::detail
