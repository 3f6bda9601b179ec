#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <sluice/bootstrap/pool.hpp>
#include <sluice/handler/caller.hpp>
#include <sluice/redis/command.hpp>
#include <sluice/redis/options.hpp>
#include <sluice/redis/push.hpp>

namespace sluice::redis {

/// Commands that go out together, with no other call's between them, as MULTI and EXEC need.
using batch = std::vector<command>;

/// What one call sends: a command or its words, or a batch.
class [[gnu::visibility("default")]] request {
 public:
  // NOLINTBEGIN(google-explicit-constructor): a call takes any of these as it is.
  template <detail::words... Words>
    requires(sizeof...(Words) > 0)
  request(const Words&... all) : content_(command(all...)) {}
  request(command one) noexcept : content_(std::move(one)) {}
  request(batch several) noexcept : content_(std::move(several)) {}
  // NOLINTEND(google-explicit-constructor)

  bool is_batch() const noexcept { return std::holds_alternative<batch>(content_); }
  std::span<command> commands() noexcept;
  std::size_t size_hint() const noexcept;

 private:
  std::variant<command, batch> content_;
};

/// Calls to a Redis server on one connection. They are pipelined: none waits for an earlier one's reply. Any
/// thread may use it, and copies share it. As with a `channel`, dropping it closes nothing.
class client {
 public:
  /// Adds its handlers to a new connection's pipeline. Each `push` goes on to those that are added after it.
  ///
  /// They become active, and the connect completes, when the server has accepted the version, the login,
  /// the name and the database. A call before that fails with `std::errc::not_connected`. Throws if an
  /// option is invalid.
  explicit client(pipeline& handlers, const client_options& options = {});

  /// An error reply fails the future with `errc::error_reply`, and is its message. The reply to a batch
  /// is an array with one element for each command, errors included. The other failures are a `caller`'s.
  ///
  /// A call to subscribe or unsubscribe completes when all its names are confirmed, with the number of
  /// subscriptions. Commands that do not get one reply each, such as MONITOR, fail with
  /// `std::errc::not_supported`.
  [[nodiscard]] future<value> call(request asked) const { return call(std::move(asked), timeout_); }
  [[nodiscard]] future<value> call(request asked, duration timeout) const;

  /// A `command` that is written to it is no call: its reply is dropped, and an error fails the channel.
  const sluice::channel& channel() const noexcept { return channel_; }

  /// Pending calls fail, so wait for them first.
  void close() const { channel_.close(); }

 private:
  friend pool<client> make_pool(const client_bootstrap& bootstrap, std::string host_and_port,
                                client_options options, const pool_options& bounds);

  caller<request, value> calls_;
  sluice::channel channel_;
  duration timeout_;
  bool may_subscribe_ = true;
};

/// Connects, and adds a client behind the bootstrap's handlers, such as TLS. `build` adds those that read
/// each `push`. A server that refuses the greeting gives `std::errc::connection_refused`, with its words.
[[nodiscard]] future<client> connect(client_bootstrap bootstrap, std::string_view host_and_port,
                                     pipeline_builder build, client_options options);

// These stand for default arguments, because GCC 12 corrupts options that are made inside a `co_await`
// expression. For the same reason, give a coroutine's own options a variable.

[[nodiscard]] inline future<client> connect(client_bootstrap bootstrap, std::string_view host_and_port,
                                            client_options options) {
  return connect(std::move(bootstrap), host_and_port, {}, std::move(options));
}
[[nodiscard]] inline future<client> connect(client_bootstrap bootstrap, std::string_view host_and_port,
                                            pipeline_builder build) {
  return connect(std::move(bootstrap), host_and_port, std::move(build), {});
}
[[nodiscard]] inline future<client> connect(client_bootstrap bootstrap, std::string_view host_and_port) {
  return connect(std::move(bootstrap), host_and_port, {}, {});
}

/// A pool whose connections are greeted when they are made, and checked with PING after a rest. They refuse
/// to subscribe, since their next user would get the messages.
[[nodiscard]] pool<client> make_pool(const client_bootstrap& bootstrap, std::string host_and_port,
                                     client_options options = {}, const pool_options& bounds = {});

}  // namespace sluice::redis
