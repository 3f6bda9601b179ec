#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/redis/client.hpp>

namespace sluice::redis::detail {

/// A command that gets a confirmation for each name, in place of a reply. The confirmation repeats `name`.
struct subscription_command {
  std::string_view name;
  std::size_t family;  ///< Channels, patterns or shard channels.
  bool subscribes;
};

/// Null for any other command.
const subscription_command* as_subscription(const command& asked) noexcept;

/// Why the replies to this command could not be matched, or else empty.
std::string_view objection_to(const command& asked) noexcept;

/// Stands between the codec and the `caller`, which gets one `value` for each `request`. The rest goes on as
/// a `push`. It learns of a command as that is encoded, so a call that was never sent leaves no trace here.
class reply_sorter final : public reader<value&&>, public writer<request&&, command&&> {
 public:
  explicit reply_sorter(version spoken) noexcept : version_(spoken) {}

  void on_read(context& ctx, value&& incoming) override;
  void on_write(context& ctx, request&& asked) override;
  void on_write(context& ctx, command&& asked) override;

 private:
  enum class recipient : std::uint8_t { call, batch, end_of_batch, nobody };
  enum class effect : std::uint8_t { none, hello, reset };

  struct awaited_reply {
    const subscription_command* subscription;
    std::size_t names_left;  ///< 0 stands for all of the family.
    recipient to;
    effect changes;
  };

  void send(context& ctx, command&& asked, recipient to);
  bool is_push(const value& incoming) const;
  bool confirms_oldest(const value& incoming) const;
  void note_subscription(const subscription_command& kind, const value& name);
  void note_effect(effect changes, const value& reply);
  void answer_oldest(context& ctx, value&& reply);

  std::deque<awaited_reply> awaited_;
  std::vector<value> replies_of_batch_;
  std::array<std::set<std::string, std::less<>>, 3> subscribed_;
  version version_;
};

}  // namespace sluice::redis::detail
