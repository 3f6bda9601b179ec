#include <sluice/handler/channel_group.hpp>

#include "handler/group_roster.hpp"

namespace sluice {
namespace {

using detail::group_order;
using detail::member_action;

/// Completes its future when its last owner lets go.
struct completion {
  ~completion() { done.set_value(); }

  promise<void> done{event_loop::current()};
};

group_order acting(member_action action) {
  return {.what = group_order::kind::act, .action = std::make_shared<const member_action>(std::move(action))};
}

/// An order that owns `kept` until every loop has carried out the earlier ones.
group_order keeping(std::shared_ptr<void> kept) {
  return {
      .what = group_order::kind::keep,
      .action = std::make_shared<const member_action>([kept = std::move(kept)](const channel& /*any*/) {})};
}

/// It owns the roster, because a member's handler may destroy the caller's handle.
void send_message(std::shared_ptr<detail::group_roster> roster, const channel& sender, group_order order,
                  std::size_t size) {
  order.subject = sender;
  order.size = size;
  if (roster->send(order) && sender)
    roster->send(keeping(std::make_shared<read_pause>(sender.pause_reading())));
}

}  // namespace

channel_group::channel_group(const channel_group_options& options)
    : roster_(std::make_shared<detail::group_roster>(options)) {
  if (options.max_backlog <= options.high_water_mark) {
    throw error(std::errc::invalid_argument, "make a channel group",
                "max_backlog must be above high_water_mark");
  }
}

bool channel_group::add(const channel& member) const { return roster_->add(member); }
bool channel_group::remove(const channel& member) const { return roster_->remove(member); }
bool channel_group::contains(const channel& any) const { return roster_->contains(any); }
std::size_t channel_group::size() const { return roster_->size(); }
std::vector<channel> channel_group::members() const { return roster_->members(); }
bool channel_group::is_behind() const { return roster_->is_behind(); }

void channel_group::send_bytes(const channel& sender, const chain& data) const {
  bytes whole = data.flatten();
  whole.shrink_to_fit();
  const std::size_t size = whole.size();
  send_message(roster_, sender, {.what = group_order::kind::write, .data = std::move(whole)}, size);
}

void channel_group::send_copies(const channel& sender, std::size_t size, member_action write) const {
  group_order order = acting([write = std::move(write)](const channel& member) {
    if (member.is_open()) write(member);
  });
  send_message(roster_, sender, std::move(order), size);
}

future<void> channel_group::delivered() const {
  const auto all = std::make_shared<completion>();
  roster_->send(keeping(all));
  return all->done.get_future();
}

future<void> channel_group::close_all() const {
  const auto all = std::make_shared<completion>();
  roster_->send(acting([all](const channel& member) {
    member.close();
    member.closed().on_complete([all](const result<void>& /*outcome*/) {});
  }));
  return all->done.get_future();
}

}  // namespace sluice
