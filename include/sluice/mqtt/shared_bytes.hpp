#pragma once

#include <concepts>
#include <string_view>
#include <utility>

#include <sluice/buffer/bytes.hpp>

namespace sluice::mqtt {

/// A field of a packet: `bytes` whose copies share them, so that packets are plain values.
///
/// Text is copied in. A field that was received is a view of the read, and may keep a larger block alive. To
/// write one to a channel as raw bytes, write its `share()`.
class shared_bytes : public bytes {
 public:
  shared_bytes() noexcept = default;

  // NOLINTBEGIN(google-explicit-constructor): a field is given as either.
  shared_bytes(bytes&& data) noexcept : bytes(std::move(data)) {}
  template <std::convertible_to<std::string_view> Text>
  shared_bytes(const Text& text) : bytes(copy_of(text)) {}
  // NOLINTEND(google-explicit-constructor)

  shared_bytes(const shared_bytes& other) noexcept : bytes(other.share()) {}
  shared_bytes(shared_bytes&&) noexcept = default;
  shared_bytes& operator=(const shared_bytes& other) noexcept { return *this = shared_bytes(other); }
  shared_bytes& operator=(shared_bytes&&) noexcept = default;
  ~shared_bytes() = default;
};

}  // namespace sluice::mqtt
