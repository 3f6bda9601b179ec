#pragma once

#include <functional>
#include <memory>
#include <optional>

#include <sluice/channel/context.hpp>
#include <sluice/handler/held_output.hpp>

#include "tls/record_filler.hpp"

namespace sluice::tls::detail {

/// What `tls::codec` is and does: it joins an engine to a place in a pipeline.
class connection {
 public:
  using engine_maker = std::move_only_function<std::unique_ptr<engine>(const channel&)>;

  connection(engine_maker make_engine, duration handshake_timeout)
      : opening_(std::make_unique<opening>(std::move(make_engine), handshake_timeout)) {}

  void allow_plain(duration silence) { opening_->silence = silence; }
  void hide_session() { opening_->tells_session = false; }
  void offer(std::string protocols) {
    if (opening_) opening_->protocols = std::move(protocols);
  }
  SSL* native() const noexcept { return engine_ ? engine_->native() : nullptr; }

  std::size_t partial_input() const noexcept { return engine_ ? engine_->partial_input() : 0; }

  void start(context& ctx);
  void read(context& ctx, bytes input);
  void end_input(context& ctx);
  void leave(context& ctx);

  void write(context& ctx, chain&& data) {
    if (held_) return held_->hold(ctx, std::move(data));
    if (!filler_.add_if_it_fits(data)) send(ctx, std::move(data));
  }
  void write(context& ctx, output_mark mark) {
    held_ ? hold(ctx, std::move(mark)) : send(ctx, std::move(mark));
  }
  buffer* gathering() noexcept { return held_ ? nullptr : filler_.gathering(); }
  void flush(context& ctx);
  void note_clean_end() noexcept { ends_cleanly_ = true; }

  /// Ends the channel, since nothing can follow.
  void give_up(context& ctx, const error& cause);

 private:
  enum class state : std::uint8_t { waiting, sniffing, shaking_hands, secure, amid_message, plain, failed };

  /// What is needed only until the handshake is done.
  struct opening {
    opening(engine_maker maker, duration timeout)
        : make_engine(std::move(maker)), handshake_timeout(timeout) {}

    engine_maker make_engine;
    duration handshake_timeout;
    std::string protocols;
    std::optional<duration> silence;
    timer deadline;
    subscription identity_found;
    buffer first_bytes;
    bool tells_session = true;
  };

  // connection_opening.cpp
  void begin_handshake(context& ctx, bytes input);
  void shake_hands(context& ctx, bytes input);
  void sniff(context& ctx, const bytes& input);
  void go_plain(context& ctx);

  // connection_holding.cpp
  void hold(context& ctx, output_mark mark);
  void release_held(context& ctx, state next);

  // connection.cpp
  bool can_decrypt() const noexcept { return state_ == state::secure || state_ == state::amid_message; }
  void decrypt(context& ctx, bytes input);
  void send(context& ctx, chain data);
  void send(context& ctx, output_mark mark);
  void emit(context& ctx);

  record_filler filler_;
  std::unique_ptr<engine> engine_;
  std::unique_ptr<opening> opening_;
  /// Exists only while OpenSSL cannot encrypt.
  std::unique_ptr<held_output> held_ = std::make_unique<held_output>();
  state state_ = state::waiting;
  bool ends_cleanly_ = false;
  bool output_has_ended_ = false;
  bool input_has_ended_ = false;
};

}  // namespace sluice::tls::detail
