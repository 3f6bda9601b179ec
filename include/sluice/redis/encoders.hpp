#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include <sluice/channel/handler.hpp>
#include <sluice/redis/command.hpp>
#include <sluice/redis/options.hpp>

namespace sluice::redis {

/// Starts a reply whose size is not known yet: a bulk string, an array, a set or a map. The values that are
/// written until `end_stream` are its pieces or its elements, and pushes wait for its end.
///
/// RESP3 sends it as it comes, in a form that few clients can read. For RESP2 it is gathered.
struct [[gnu::visibility("default")]] begin_stream {
  value_kind kind;
};

/// Ends the innermost reply that a `begin_stream` has started.
struct [[gnu::visibility("default")]] end_stream {};

/// Writes each `value` in the connection's version. That is RESP2 until a `version` is written, which takes
/// effect at its place among the values.
class value_encoder : public writer<value&&, version, begin_stream, end_stream>, public virtual per_channel {
 public:
  explicit value_encoder(std::size_t max_gathered = default_frame_limit) noexcept
      : max_gathered_(max_gathered) {}

  void on_write(context& ctx, value&& reply) override;
  void on_write(context& ctx, version spoken) final;
  void on_write(context& ctx, begin_stream start) final;
  void on_write(context& ctx, end_stream /*end*/) final;

  /// Fails the channel if a stream is open, so that a cut reply cannot pass for the end.
  void on_output_closing(context& ctx) override;

 private:
  struct open_stream {
    value_kind kind;
    std::size_t count = 0;  ///< Of its elements, or of a string's bytes.
    chain gathered = {};
  };

  void write_in_stream(context& ctx, const value& piece);
  void emit(context& ctx, chain data);
  void gather(context& ctx, chain& into, chain data);

  std::vector<open_stream> streams_;
  chain waiting_pushes_;
  std::size_t gathered_ = 0;
  std::size_t max_gathered_;
  version version_ = version::resp2;
};

/// Writes each `command`. One that was read goes on as its very bytes.
class command_encoder : public writer<command&&> {
 public:
  void on_write(context& ctx, command&& asked) final;
};

}  // namespace sluice::redis
