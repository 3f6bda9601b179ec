#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <variant>

#include <sluice/channel/context.hpp>

namespace sluice {

/// The writes and marks that a `writer<chain&&, output_mark>` keeps back during its handshake, in order. They
/// count towards the channel's water marks and limit. What is never released is never sent.
class held_output {
 public:
  /// Keeps it behind all that is held.
  void hold(context& ctx, chain&& data);
  void hold(context& ctx, output_mark mark);

  /// Whether a mark should be held, and not passed on at once. A flush or a close waits only behind
  /// something. A half-close always waits, because the peer's data comes after the handshake.
  bool must_wait(const output_mark& mark) const noexcept;

  /// Hands all on to the earlier handlers. That can call back into this one, which must go on holding until
  /// this returns. What it adds meanwhile is released too.
  void release(context& ctx);

  /// The same, for a handler that transforms or drops its output.
  void release(context& ctx, const std::function<void(chain&&)>& write,
               const std::function<void(output_mark)>& pass_mark);

  bool is_releasing() const noexcept { return is_releasing_; }

 private:
  std::list<std::variant<chain, output_mark>> entries_;
  std::size_t size_ = 0;
  bool is_releasing_ = false;
};

}  // namespace sluice
