#pragma once

#include <cstddef>
#include <utility>

#include <sluice/redis/client.hpp>

namespace sluice::redis::detail {

/// The commands that a connection starts with. There may be none.
batch greeting_for(const client_options& options);

/// Sends the greeting as a handshake, and leaves when all of it is accepted. So no command of the user's can
/// run without the login, or in another database.
class greeter final : public reader<value&&>, public writer<command&&> {
 public:
  explicit greeter(batch greeting) noexcept : greeting_(std::move(greeting)) {}

  void on_added(context& ctx) override { ctx.begin_handshake(); }
  void on_active(context& ctx) override;
  void on_read(context& ctx, value&& reply) override;
  void on_write(context& ctx, command&& asked) override;

 private:
  batch greeting_;
  std::size_t accepted_ = 0;
};

}  // namespace sluice::redis::detail
