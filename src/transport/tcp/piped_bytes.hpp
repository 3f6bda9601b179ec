#pragma once

#include <cstddef>

#include <sluice/base/descriptor.hpp>

#include "base/system_call.hpp"

namespace sluice::detail {

/// Bytes that wait in a kernel pipe on their way from one socket to another. It is for one loop, which keeps
/// a few empty pipes for a while.
class piped_bytes {
 public:
  static constexpr std::size_t capacity = std::size_t{256} << 10;

  /// Fails when descriptors have run out.
  static system_result<piped_bytes> make();

  piped_bytes(piped_bytes&&) noexcept = default;
  piped_bytes& operator=(piped_bytes&&) = delete;
  ~piped_bytes();

  std::size_t size() const noexcept { return size_; }

  /// As a read and a write do.
  system_result<std::size_t> fill_from(int socket);
  system_result<std::size_t> drain_to(int socket);

  struct ends {
    descriptor out;
    descriptor in;
  };

 private:
  explicit piped_bytes(ends pipe) noexcept : pipe_(std::move(pipe)) {}

  ends pipe_;
  std::size_t size_ = 0;
};

}  // namespace sluice::detail
