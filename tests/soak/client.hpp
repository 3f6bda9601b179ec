#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "soak/script.hpp"
#include "support/peer.hpp"

namespace sluice::soak {

/// A plain socket that acts out one script at a time. It throws as soon as the server departs from it.
class client {
 public:
  explicit client(const address& server);

  int number() const noexcept { return socket_.number(); }
  bool is_busy() const noexcept { return script_.has_value(); }

  void begin(script next);

  /// Sends and reads what it can without waiting. Returns the script if that finishes it.
  std::optional<script> advance(std::span<char> scratch);

  /// Throws if the script has been under way for too long.
  void check_patience() const;

 private:
  void send_request();
  bool read_reply(std::span<char> scratch);
  bool read_fin(std::span<char> scratch);
  std::optional<std::string_view> receive(std::span<char> room);
  [[noreturn]] void fail(const std::string& problem) const;

  address server_;
  test::peer socket_;
  std::optional<script> script_;
  time_point reads_from_;
  std::size_t sent_ = 0;
  std::size_t received_ = 0;
  bool sent_fin_ = false;
};

}  // namespace sluice::soak
