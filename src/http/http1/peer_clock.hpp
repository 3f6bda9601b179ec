#pragma once

#include <cstdint>

#include <sluice/channel/context.hpp>
#include <sluice/handler/output_watch.hpp>
#include <sluice/http/server_codec.hpp>

namespace sluice::http::detail {

/// What a server is waiting for from its client, or at last from the handler that has switched protocols.
enum class awaited : std::uint8_t { nothing, request, head, body, replacement };

/// A connection's timeouts, on one timer that requests do not touch.
class peer_clock {
 public:
  class listener {
   public:
    virtual void on_timeout(context& ctx, awaited what) = 0;

   protected:
    ~listener() = default;
  };

  peer_clock(const server_options& options, listener& told) noexcept : options_(options), told_(told) {}
  peer_clock(const peer_clock&) = delete;
  peer_clock& operator=(const peer_clock&) = delete;
  ~peer_clock() { alarm_.cancel(); }

  void start(context& ctx);

  /// The time starts anew with each request, and with any progress of a body.
  void note(context& ctx, awaited what, std::uint32_t request) {
    if (what == what_ && request == request_ && what != awaited::body) return;
    what_ = what;
    request_ = request;
    if (what != awaited::nothing) since_ = ctx.loop().now();
  }

  /// When the current wait began.
  time_point since() const noexcept { return since_; }

 private:
  void check(context& ctx);
  duration input_timeout() const noexcept;

  const server_options& options_;
  listener& told_;
  timer alarm_;
  time_point since_;
  output_watch output_;
  std::uint32_t request_ = 0;
  awaited what_ = awaited::nothing;
  bool was_paused_ = false;
};

}  // namespace sluice::http::detail
