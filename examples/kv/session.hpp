#pragma once

#include <set>

#include "strings.hpp"
#include "topics.hpp"

namespace kv {

using redis::arity;
using sluice::context;

/// One client's connection, and the table of the commands.
class session final : public redis::server_session {
 public:
  struct action {
    void (session::*run)(context&, const command&);
    bool suits_subscribers = false;
  };
  static const redis::command_table<action>& commands();

  session(store& keys, topics& news) : redis::server_session({"kv", "1.0.0"}), keys_(keys), news_(news) {}

  void on_read(context& ctx, command&& asked) override {
    const action* const found = commands().find_or_refuse(ctx, asked);
    if (found == nullptr) return;
    if (only_listens() && !found->suits_subscribers) return refuse_subscriber(ctx, asked.name());
    (this->*found->run)(ctx, asked);
  }

  void on_inactive(context& ctx) override {
    for (const std::string& topic : subscribed_) news_.unsubscribe(topic, ctx.channel());
  }

 private:
  /// In RESP2 a message looks like a reply, so a subscriber can do little else.
  bool only_listens() const { return !subscribed_.empty() && version() == redis::version::resp2; }

  static void refuse_subscriber(context& ctx, std::string_view name) {
    ctx.write(value::error(
        "ERR Can't execute '" + sluice::to_lower(name) +
        "': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context"));
  }

  template <value (*Answer)(store&, const command&)>
  void use_keys(context& ctx, const command& asked) {
    ctx.write(Answer(keys_, asked));
  }

  void ping(context& ctx, const command& asked) {
    if (only_listens()) return ctx.write(value::array({"pong", asked.size() > 1 ? asked[1] : ""}));
    asked.size() > 1 ? echo(ctx, asked) : ctx.write(value::simple("PONG"));
  }

  void echo(context& ctx, const command& asked) { ctx.write(value(asked.share(1))); }

  void publish(context& ctx, const command& asked) { ctx.write(value(news_.publish(asked[1], asked[2]))); }

  void subscribe(context& ctx, const command& asked) {
    for (const std::string_view topic : asked.arguments()) {
      subscribed_.emplace(topic);
      ctx.write(value::push({"subscribe", topic, subscribed_.size()}));  // Ahead of the first message.
      news_.subscribe(topic, ctx.channel());
    }
  }

  /// With no argument, from all.
  void unsubscribe(context& ctx, const command& asked) {
    std::vector<std::string> names(asked.arguments().begin(), asked.arguments().end());
    if (names.empty()) names.assign(subscribed_.begin(), subscribed_.end());
    if (names.empty()) ctx.write(value::push({"unsubscribe", value::null(), 0}));
    for (const std::string& topic : names) {
      news_.unsubscribe(topic, ctx.channel());
      subscribed_.erase(topic);
      ctx.write(value::push({"unsubscribe", topic, subscribed_.size()}));
    }
  }

  store& keys_;
  topics& news_;
  std::set<std::string> subscribed_;
};

inline const redis::command_table<session::action>& session::commands() {
  static const redis::command_table<action> table{
      {"HELLO", arity::at_least(0), {&session::hello}},
      {"PING", arity::at_most(1), {&session::ping, true}},
      {"ECHO", arity::exactly(1), {&session::echo}},
      {"QUIT", arity::at_least(0), {&session::quit, true}},
      {"GET", arity::exactly(1), {&session::use_keys<get>}},
      {"MGET", arity::at_least(1), {&session::use_keys<get_many>}},
      {"SET", arity::at_least(2), {&session::use_keys<set>}},
      {"DEL", arity::at_least(1), {&session::use_keys<remove>}},
      {"INCR", arity::exactly(1), {&session::use_keys<increment>}},
      {"INCRBY", arity::exactly(2), {&session::use_keys<increment>}},
      {"DBSIZE", arity::exactly(0), {&session::use_keys<count>}},
      {"PUBLISH", arity::exactly(2), {&session::publish}},
      {"SUBSCRIBE", arity::at_least(1), {&session::subscribe, true}},
      {"UNSUBSCRIBE", arity::at_least(0), {&session::unsubscribe, true}},
  };
  return table;
}

}  // namespace kv
