#include "redis/greeter.hpp"

namespace sluice::redis::detail {
namespace {

/// A server that does not know a command repeats its arguments. One may be the password, and errors get
/// logged.
std::string_view without_arguments(std::string_view complaint) {
  return complaint.substr(0, complaint.find(", with args"));
}

}  // namespace

batch greeting_for(const client_options& options) {
  if (!options.user.empty() && !options.password)
    throw error(std::errc::invalid_argument, "make a Redis client", "a user needs a password");
  batch greeting;
  if (options.version == version::resp3) {
    std::vector<std::string_view> terms;
    if (options.password)
      terms = {"AUTH", options.user.empty() ? "default" : std::string_view(options.user), *options.password};
    if (!options.name.empty()) terms.insert(terms.end(), {"SETNAME", options.name});
    greeting.emplace_back("HELLO", 3, terms);
  } else {
    if (options.password) {
      greeting.push_back(options.user.empty() ? command("AUTH", *options.password)
                                              : command("AUTH", options.user, *options.password));
    }
    if (!options.name.empty()) greeting.emplace_back("CLIENT", "SETNAME", options.name);
  }
  if (options.database != 0) greeting.emplace_back("SELECT", options.database);
  return greeting;
}

void greeter::on_active(context& ctx) {
  for (const command& each : greeting_) ctx.write(each);
}

void greeter::on_read(context& ctx, value&& reply) {
  if (reply.kind() == value_kind::push) return;  // Nothing has asked for it, and no handler is active.
  if (reply.is_error()) {
    // Not an error event, which one of the user's handlers could swallow.
    ctx.fail(
        error(std::errc::connection_refused, greeting_[accepted_].name(), without_arguments(reply.text())));
    return ctx.abort();
  }
  if (++accepted_ == greeting_.size()) ctx.pipeline().remove(ctx);
}

void greeter::on_write(context& ctx, command&& asked) {
  if (accepted_ < greeting_.size())
    throw error(std::errc::not_connected, "write a command", "the server has not accepted the greeting yet");
  ctx.write(std::move(asked));
}

}  // namespace sluice::redis::detail
