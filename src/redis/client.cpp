#include <sluice/redis/client.hpp>

#include <sluice/base/require.hpp>
#include <sluice/redis/codec.hpp>

#include "redis/greeter.hpp"
#include "redis/reply_sorter.hpp"

namespace sluice::redis {
namespace {

std::optional<std::string> text_if_error(const value& reply) {
  return reply.is_error() ? std::optional<std::string>(reply.text()) : std::nullopt;
}

duration timeout_in(const client_options& options) {
  return checked_timeout(options.timeout, "timeout", "make a Redis client");
}

/// Throws for invalid options now, and not in the pipeline of each connection.
void check_options(const client_options& options) {
  (void)timeout_in(options);
  (void)client_codec(options.replies);
  (void)detail::greeting_for(options);
}

}  // namespace

std::span<command> request::commands() noexcept {
  if (auto* several = std::get_if<batch>(&content_)) return *several;
  return {std::get_if<command>(&content_), 1};
}

std::size_t request::size_hint() const noexcept {
  if (const auto* one = std::get_if<command>(&content_)) return one->size_hint();
  std::size_t total = 0;
  for (const command& each : *std::get_if<batch>(&content_)) total += sizeof(command) + each.size_hint();
  return total;
}

client::client(pipeline& handlers, const client_options& options)
    : calls_({.max_calls = options.max_calls, .error_text = text_if_error}),
      channel_(handlers.channel()),
      timeout_(timeout_in(options)) {
  batch greeting = detail::greeting_for(options);
  handlers.add(client_codec(options.replies));
  if (!greeting.empty()) handlers.add(detail::greeter(std::move(greeting)));
  handlers.add(detail::reply_sorter(options.version)).add(calls_.handler());
}

future<value> client::call(request asked, duration timeout) const {
  if (asked.commands().empty()) return completed_future<value>(value::array({}));
  for (const command& each : asked.commands()) {
    const std::string_view objection = !may_subscribe_ && detail::as_subscription(each) != nullptr
                                           ? "a pool's connections cannot subscribe"
                                           : detail::objection_to(each);
    if (!objection.empty()) return failed_future<value>(error(std::errc::not_supported, "call", objection));
  }
  return calls_.call(std::move(asked), timeout);
}

future<client> connect(client_bootstrap bootstrap, std::string_view host_and_port, pipeline_builder build,
                       client_options options) try {
  check_options(options);
  const auto made = std::make_shared<std::optional<client>>();
  bootstrap.extend_pipeline(
      [made, options = std::move(options), build = std::move(build)](pipeline& handlers) {
        made->emplace(handlers, options);
        if (build) build(handlers);
      });
  return bootstrap.connect(host_and_port).then([made](const channel& /*its*/) { return **made; });
} catch (...) {
  return failed_future<client>(error::from_current_exception("connect"));
}

pool<client> make_pool(const client_bootstrap& bootstrap, std::string host_and_port, client_options options,
                       const pool_options& bounds) {
  check_options(options);
  pool_hooks<client> hooks;
  hooks.make_session = [options = std::move(options)](pipeline& handlers, const std::string& /*key*/) {
    client made(handlers, options);
    made.may_subscribe_ = false;
    return made;
  };
  hooks.check = [](const channel& /*its*/, client& session) {
    return session.call("PING").then([](const value& /*pong*/) {});
  };
  return {bootstrap, std::move(host_and_port), bounds, std::move(hooks)};
}

}  // namespace sluice::redis
