#pragma once

#include <cstdint>
#include <vector>

#include <sluice/codec/decoder.hpp>
#include <sluice/socks/messages.hpp>

namespace sluice::socks {

/// A client's side of SOCKS5, message by message, as for BIND. To connect through a proxy, use
/// `socks::proxy`.
///
/// It passes on a `method_choice`, a `login_verdict` or a `reply` for each message that was written, which
/// need not wait for the earlier answers. After the last `reply`, if that succeeds, it leaves the pipeline,
/// and what follows goes to the next reader of bytes. After a refusal it reads nothing more.
///
/// An answer that is malformed, not asked for or missing at the FIN is an error event, and fails the channel.
/// It has no timeout.
class client_codec final : public decoder_driver, public writer<greeting, login, request> {
 public:
  client_codec();

  void on_write(context& ctx, greeting offer) override;
  void on_write(context& ctx, login credentials) override;
  void on_write(context& ctx, request asked) override;

 private:
  enum class answer : std::uint8_t { method_choice, login_verdict, first_reply, last_reply };

  void decode_all(context& ctx, bytes& input) override;
  void decode_end(context& ctx, bytes& leftover, bool is_new) override;

  bool read_next(context& ctx, bytes& input);
  void give_up(context& ctx, const error& cause);

  std::vector<answer> awaited_;
  bool is_over_ = false;
};

}  // namespace sluice::socks
