#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <sluice/channel/channel.hpp>

namespace sluice {

namespace detail {
class group_roster;
}

/// These bound the broadcasts that one loop has not yet written to its members.
struct channel_group_options {
  /// Above this the group is behind, and `broadcast_from` pauses its sender.
  std::size_t high_water_mark = std::size_t{256} << 10;

  /// With this much waiting, a broadcast throws `errc::queue_full` and goes to nobody.
  std::size_t max_backlog = std::size_t{64} << 20;
};

/// Channels that are written to as one. It is a handle for any thread, and its copies are the same group.
///
/// Calls take effect in one order, which every member sees. On the caller's own loop they do so at once, and
/// each other loop gets one task for all that are waiting. So a direct `write` or `close` can overtake a
/// broadcast to a member on another loop, unless it waits for `delivered()`.
///
/// A member that closes leaves by itself. One that stops reading holds nobody up and misses nothing: it is
/// aborted at its `channel_options::write_limit`.
class channel_group {
 public:
  explicit channel_group(const channel_group_options& options = {});

  /// The channel gets every later broadcast. False means that it is a member already, or is not open.
  bool add(const channel& member) const;

  /// It still gets the earlier broadcasts. False means that it was no member.
  bool remove(const channel& member) const;

  bool contains(const channel& any) const;
  std::size_t size() const;

  /// In the order of their ids.
  std::vector<channel> members() const;

  /// Writes to every member, as `channel::write` does. Members share one buffer of text or bytes, and each
  /// gets a copy of any other message.
  template <class Message>
  void broadcast(Message&& message) const {
    broadcast_from(channel(), std::forward<Message>(message));
  }

  /// The same for all but `sender`, which need not be a member, and stops reading while the group is behind.
  template <class Message>
  void broadcast_from(const channel& sender, Message&& message) const {
    using plain = std::decay_t<Message>;
    if constexpr (detail::written_as_chain<plain> || std::same_as<plain, chain>) {
      send_bytes(sender, detail::as_outbound(std::forward<Message>(message)));
    } else {
      static_assert(std::copy_constructible<plain>, "each member gets a copy: broadcast a std::shared_ptr");
      const std::size_t size = sizeof(plain) + detail::size_hint_of(message);
      send_copies(sender, size,
                  [kept = std::forward<Message>(message)](const channel& member) { member.write(kept); });
    }
  }

  /// Whether a loop has more than the high water mark to write. A thread that produces messages should then
  /// wait for `delivered()`.
  bool is_behind() const;

  /// Completes when every earlier broadcast has been written to its members, whose peers may not have it yet.
  future<void> delivered() const;

  /// Closes the present members, behind the earlier broadcasts, and completes when all are closed.
  future<void> close_all() const;

 private:
  void send_bytes(const channel& sender, const chain& data) const;
  void send_copies(const channel& sender, std::size_t size, std::function<void(const channel&)> write) const;

  std::shared_ptr<detail::group_roster> roster_;
};

}  // namespace sluice
