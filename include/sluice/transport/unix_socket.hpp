#pragma once

// What only unix sockets have. They are bound and connected as others are, with addresses such as
// "unix:/run/app.sock" and "unix:@app".

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <sluice/base/descriptor.hpp>
#include <sluice/channel/channel.hpp>

namespace sluice {

/// Open descriptors, as a message on a unix connection.
///
/// They travel with the next byte that is written, so always write some after them. The peer reads them just
/// before that byte, if its `socket_options::max_descriptors` allows. Those that it reads are closed on exec.
struct [[gnu::visibility("default")]] descriptors {
  /// The most that Linux passes with one byte or one datagram.
  static constexpr std::size_t most = 253;

  /// What each counts for in a channel's limits, so that those bound descriptors too.
  static constexpr std::size_t size_hint_of_one = 4096;

  descriptors() = default;
  explicit descriptors(descriptor one) { list.push_back(std::move(one)); }
  explicit descriptors(std::vector<descriptor> several) noexcept : list(std::move(several)) {}
  descriptors(descriptors&&) noexcept = default;
  descriptors& operator=(descriptors&&) noexcept = default;
  ~descriptors() = default;

  std::size_t size_hint() const noexcept { return list.size() * size_hint_of_one; }

  std::vector<descriptor> list;
};

/// Who the peer was when it connected, listened or made the pair. The kernel vouches for it.
struct credentials {
  std::int32_t process;
  std::uint32_t user;
  std::uint32_t group;
};

/// Only for the channel's loop, as in a pipeline builder or a handler.
[[nodiscard]] result<credentials> peer_credentials(const channel& connection);

/// For an `incoming` connection.
[[nodiscard]] result<credentials> peer_credentials(const descriptor& socket);

}  // namespace sluice
