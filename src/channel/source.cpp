#include <sluice/channel/source.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include <sluice/buffer/buffer.hpp>

#include "base/system_call.hpp"

namespace sluice {
namespace {

result<std::uint64_t> size_of_regular(const descriptor& opened, const std::string& doing) {
  struct stat status{};
  if (const auto asked = detail::system_call(fstat, opened.get(), &status); !asked) {
    return std::unexpected(error(asked.error(), doing));
  }
  if (S_ISDIR(status.st_mode)) return std::unexpected(error(std::errc::is_a_directory, doing));
  if (!S_ISREG(status.st_mode))
    return std::unexpected(error(std::errc::invalid_argument, doing, "it is no regular file"));
  // Files such as those in /proc claim to be empty, and sending none of one would look like success.
  if (char first = 0; status.st_size == 0 && detail::system_call(pread, opened.get(), &first, 1U, 0) == 1) {
    return std::unexpected(
        error(std::errc::invalid_argument, doing, "it does not tell its size; use a source"));
  }
  return static_cast<std::uint64_t>(status.st_size);
}

}  // namespace

result<file> file::open(const std::string& path) {
  const std::string doing = "open " + path;
  if (path.contains('\0'))
    return std::unexpected(error(std::errc::invalid_argument, "open a file", "its path holds a NUL"));
  // Without O_NONBLOCK, opening a FIFO would wait for its writer.
  const auto number = detail::system_call(::open, path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (!number) return std::unexpected(error(number.error(), doing));
  auto opened = std::make_shared<const descriptor>(*number);
  const result<std::uint64_t> size = size_of_regular(*opened, doing);
  if (!size) return std::unexpected(size.error());
  return file(std::move(opened), 0, *size);
}

result<file> file::adopt(descriptor readable) {
  const result<std::uint64_t> size =
      size_of_regular(readable, "use descriptor " + std::to_string(readable.get()));
  if (!size) return std::unexpected(size.error());
  return adopt(std::move(readable), *size);
}

file file::slice(std::uint64_t offset, std::uint64_t size) const {
  if (offset > size_ || size > size_ - offset) {
    throw error(errc::out_of_bounds, "take " + std::to_string(size) + " bytes at " + std::to_string(offset) +
                                         " of a file of " + std::to_string(size_));
  }
  return {descriptor_, offset_ + offset, size};
}

bytes source::read(std::size_t most) {
  if (!file_) return next_(most);
  const auto wanted = static_cast<std::size_t>(std::min<std::uint64_t>(most, file_->size()));
  if (wanted == 0) return {};
  buffer piece(wanted);
  const auto got = static_cast<std::size_t>(detail::value_or_throw(
      detail::system_call(pread, file_->descriptor_number(), piece.prepare(wanted).data(), wanted,
                          static_cast<off_t>(file_->offset())),
      "read a file"));
  if (got == 0) throw detail::file_has_shrunk(file_->size());
  piece.commit(got);
  file_ = file_->slice(got, file_->size() - got);
  return piece;
}

error detail::file_has_shrunk(std::uint64_t missing) {
  return {errc::truncated, "send a file", "it has become " + std::to_string(missing) + " bytes shorter"};
}

}  // namespace sluice
