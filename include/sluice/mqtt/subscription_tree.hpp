#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <sluice/base/error.hpp>
#include <sluice/mqtt/detail/level_cursor.hpp>
#include <sluice/mqtt/reason.hpp>
#include <sluice/mqtt/topic.hpp>

namespace sluice::mqtt {

/// A `subscription_tree` is searched by recursion, so it takes no deeper filter.
inline constexpr std::size_t max_filter_levels = 64;

/// Finds the subscriptions that match a topic, and looks at no others. It is for one thread at a time.
///
/// A `Key` names a subscriber and has an order. A `Value` is what to know of one subscription, such as its
/// QoS.
template <class Key, class Value>
class subscription_tree {
 public:
  /// Returns false if it has only replaced the value of that subscriber and filter. A filter that is invalid
  /// or has over `max_filter_levels` levels is `reason::topic_filter_invalid`.
  [[nodiscard]] result<bool> add(std::string_view filter, Key subscriber, Value value) {
    if (!is_topic_filter(filter) || is_too_deep(filter))
      return std::unexpected(error(reason::topic_filter_invalid, "subscribe"));
    node* at = &root_;
    for (detail::level_cursor levels(filter); !levels.at_end();) {
      std::unique_ptr<node>& child = at->children[std::string(levels.next())];
      if (!child) child = std::make_unique<node>();
      at = child.get();
    }
    return at->subscribers.insert_or_assign(std::move(subscriber), std::move(value)).second;
  }

  /// Returns whether there was such a subscription.
  bool remove(std::string_view filter, const Key& subscriber) {
    return remove_below(root_, detail::level_cursor(filter), subscriber);
  }

  bool empty() const noexcept { return root_.children.empty(); }

  /// Calls `visit(const Key&, const Value&)`, which must not change the tree, for each subscription that
  /// matches this topic name. So a subscriber whose filters overlap is visited for each of them.
  template <class Visit>
  void for_each_match(std::string_view topic, Visit visit) const {
    visit_below(root_, detail::level_cursor(topic), !topic.starts_with('$'), visit);
  }

 private:
  struct node {
    const node* child(std::string_view level) const {
      const auto found = children.find(level);
      return found == children.end() ? nullptr : found->second.get();
    }

    std::map<std::string, std::unique_ptr<node>, std::less<>> children;
    std::map<Key, Value> subscribers;
  };

  static bool is_too_deep(std::string_view filter) {
    return std::cmp_greater_equal(std::ranges::count(filter, '/'), max_filter_levels);
  }

  static bool remove_below(node& at, detail::level_cursor levels, const Key& subscriber) {
    if (levels.at_end()) return at.subscribers.erase(subscriber) != 0;
    const auto found = at.children.find(levels.next());
    if (found == at.children.end() || !remove_below(*found->second, levels, subscriber)) return false;
    if (found->second->subscribers.empty() && found->second->children.empty()) at.children.erase(found);
    return true;
  }

  template <class Visit>
  static void visit_below(const node& at, detail::level_cursor levels, bool takes_wildcards, Visit& visit) {
    const auto visit_all_of = [&](const node& matching) {
      for (const auto& [subscriber, value] : matching.subscribers) visit(subscriber, value);
    };
    if (const node* rest = takes_wildcards ? at.child("#") : nullptr) visit_all_of(*rest);
    if (levels.at_end()) return visit_all_of(at);
    if (const node* exact = at.child(levels.next())) visit_below(*exact, levels, true, visit);
    if (const node* any = takes_wildcards ? at.child("+") : nullptr) visit_below(*any, levels, true, visit);
  }

  node root_;
};

}  // namespace sluice::mqtt
