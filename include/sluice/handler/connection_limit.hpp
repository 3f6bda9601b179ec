#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <sluice/channel/handler.hpp>
#include <sluice/transport/incoming.hpp>

namespace sluice {

namespace detail {
class slot_pool;
}

/// What becomes of a connection that finds every slot taken.
enum class excess_connections : std::uint8_t {
  wait,    ///< The listener stops accepting, and serves them in order as slots come free.
  refuse,  ///< It is accepted and closed at once.
};

/// A handler for a listener's pipeline, which caps the connections that are open at one time. A slot comes
/// free when its channel has closed, for whatever reason, or a later handler has dropped the `incoming`.
///
/// Copies share the slots, so make one outside the builder, which runs for each listener.
class connection_limit final : public reader<incoming> {
 public:
  /// Throws if `most` is 0.
  explicit connection_limit(std::size_t most, excess_connections excess = excess_connections::wait);

  /// How many slots are taken. Any thread may ask.
  std::size_t in_use() const;

  void on_read(context& ctx, incoming connection) override;
  void on_removed(context& ctx) override { admit_waiter(ctx); }

 private:
  void admit_waiter(context& ctx);

  std::shared_ptr<detail::slot_pool> slots_;
  excess_connections excess_;
};

}  // namespace sluice
