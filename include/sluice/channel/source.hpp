#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <sluice/base/descriptor.hpp>
#include <sluice/base/error.hpp>
#include <sluice/buffer/bytes.hpp>

namespace sluice {

/// A part of an open file, which can be written to a channel. Copies share the descriptor, and any thread may
/// use them.
///
/// Where no handler takes bytes, the kernel sends it with no copy. Elsewhere it goes as a `source` does. If
/// the file has become shorter by then, the channel fails.
class file {
 public:
  /// The whole of a regular file, as long as it is now.
  [[nodiscard]] static result<file> open(const std::string& path);
  [[nodiscard]] static result<file> adopt(descriptor readable);

  /// For one who has just found it to be a regular file of that size.
  static file adopt(descriptor readable, std::uint64_t size) {
    return {std::make_shared<const descriptor>(std::move(readable)), 0, size};
  }

  std::uint64_t size() const noexcept { return size_; }

  /// Throws if that passes the end.
  file slice(std::uint64_t offset, std::uint64_t size) const;

  int descriptor_number() const noexcept { return descriptor_->get(); }
  std::uint64_t offset() const noexcept { return offset_; }

 private:
  file(std::shared_ptr<const descriptor> shared, std::uint64_t offset, std::uint64_t size) noexcept
      : descriptor_(std::move(shared)), offset_(offset), size_(size) {}

  std::shared_ptr<const descriptor> descriptor_;
  std::uint64_t offset_;
  std::uint64_t size_;
};

/// Output of any length that is made only as fast as the peer takes it, and so needs constant memory.
///
/// A handler that writes `chain`s gets each piece as one write, and later writes wait behind the last. One
/// that declares `writer<source>` gets it whole instead, and files too.
class [[gnu::visibility("default")]] source {
 public:
  /// `next` is called on the channel's loop. It returns about `most` bytes, or none at the end. If it throws,
  /// the channel fails.
  explicit source(std::move_only_function<bytes(std::size_t most)> next) noexcept : next_(std::move(next)) {}
  explicit source(file whole) noexcept : file_(std::move(whole)) {}

  /// What is left of the file, if it is one.
  const file* as_file() const noexcept { return file_ ? &*file_ : nullptr; }

  /// Takes the next piece.
  bytes read(std::size_t most);

  /// Its length does not count towards a channel's limits. This does, so that a peer cannot have ever more
  /// files kept open.
  std::size_t size_hint() const noexcept { return 1024; }

 private:
  std::move_only_function<bytes(std::size_t)> next_;
  std::optional<file> file_;
};

namespace detail {
error file_has_shrunk(std::uint64_t missing);
}

}  // namespace sluice
