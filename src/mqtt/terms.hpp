#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include <sluice/base/time.hpp>
#include <sluice/mqtt/packets.hpp>

#include "mqtt/packet_set.hpp"

namespace sluice::mqtt::detail {

enum class side : std::uint8_t { client, server };

constexpr side peer_of(side ours) noexcept { return ours == side::client ? side::server : side::client; }

/// How far a connection has come, what its two sides have said of themselves, and so what each may send. The
/// same rules hold for what is read and what is written.
class terms {
 public:
  /// What one side has said that it takes.
  struct limits {
    std::size_t max_packet = std::numeric_limits<std::size_t>::max();
    std::uint16_t max_alias = 0;
  };

  version spoken() const noexcept { return spoken_; }
  void speak(version asked) noexcept { spoken_ = asked; }

  bool has_connect() const noexcept { return stage_ != stage::fresh; }
  bool is_accepted() const noexcept { return stage_ == stage::accepted; }
  duration keep_alive() const noexcept { return std::chrono::seconds(keep_alive_); }

  limits& of(side taker) noexcept { return limits_[std::to_underlying(taker)]; }
  const limits& of(side taker) const noexcept { return limits_[std::to_underlying(taker)]; }

  // These throw if the sender may not send that now.

  void check_turn(packet_type type, side sender) const {
    if (!is_in(type, may_send_[std::to_underlying(sender)])) [[unlikely]] {
      refuse_turn(type, sender);
    }
  }
  void check(const properties& of_publish, side sender) const;
  void check(const packet& any, side sender) const;

  /// For a packet that has passed its checks, and was read or written.
  void note(const packet& any);

 private:
  enum class stage : std::uint8_t { fresh, asked, accepted };

  [[noreturn]] static void refuse_turn(packet_type type, side sender);
  void note_limits(side taker, const properties& said);
  void enter(stage next) noexcept;

  version spoken_ = version::v3_1_1;
  stage stage_ = stage::fresh;
  std::array<packet_set, 2> may_send_{set_of(packet_type::connect), 0};
  std::array<limits, 2> limits_{};
  std::uint16_t keep_alive_ = 0;
  bool is_clean_ = false;
  bool outlives_connection_ = false;
  std::optional<std::string> method_;
};

}  // namespace sluice::mqtt::detail
