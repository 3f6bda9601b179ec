#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include <sluice/codec/decoder.hpp>
#include <sluice/socks/messages.hpp>

namespace sluice::socks {

/// For a `server_codec`.
struct server_options {
  /// From the channel's start until the request is whole, however the bytes trickle in.
  duration handshake_timeout = std::chrono::seconds(10);
};

/// A server's side of SOCKS5. It passes on a `greeting`, perhaps a `login`, and a `request`. After each it
/// reads nothing until the answer is written, at once or later. An answer out of turn is a failed write.
///
/// An answer that refuses closes the channel. After a `reply` that succeeds the codec leaves the pipeline,
/// and what the client has sent ahead goes to the next reader of bytes.
///
/// It refuses by itself a request whose address is of an unknown type or no valid name. Other bad input, and
/// the timeout, fail the channel. Each of these is also an error event.
class server_codec final : public decoder_driver, public writer<method_choice, login_verdict, reply> {
 public:
  /// Throws if an option is invalid.
  explicit server_codec(const server_options& options = {});

  void on_active(context& ctx) override;
  void on_write(context& ctx, method_choice choice) override;
  void on_write(context& ctx, login_verdict verdict) override;
  void on_write(context& ctx, reply answer) override;

 private:
  enum class stage : std::uint8_t { greeting, login, request, over };

  void decode_all(context& ctx, bytes& input) override;
  void decode_end(context& ctx, bytes& leftover, bool is_new) override;

  bool read_next(context& ctx, bytes& input);
  std::optional<request> take_request(context& ctx, bytes& input);
  void send_answer(context& ctx, stage to, buffer encoded);
  void go_on(context& ctx, stage next);
  void give_up(context& ctx, const error& cause);

  duration timeout_;
  timer deadline_;
  stage stage_ = stage::greeting;
  std::uint8_t answers_due_ = 0;
};

}  // namespace sluice::socks
