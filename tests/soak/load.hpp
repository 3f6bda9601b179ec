#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <string_view>
#include <vector>

#include "loop/epoll/epoll_set.hpp"
#include "soak/client.hpp"
#include "soak/server.hpp"

namespace sluice::soak {

/// All the clients, on the calling thread. One whose connection ends is replaced at once.
class load {
 public:
  load(server_addresses servers, std::size_t connections, std::uint64_t seed);

  /// Starts `rate` everyday scripts a second, each on any idle client.
  void run_until(time_point end, unsigned rate);

  void begin_burst(std::size_t connections, duration length);
  bool is_bursting() const noexcept { return !bursting_.empty(); }

  /// Lets the scripts under way finish, and then ends every connection with a half-close.
  void finish();

  /// How many scripts of each name have been played to their end.
  const std::map<std::string_view, std::uint64_t>& played() const noexcept { return played_; }
  std::uint64_t bytes_checked() const noexcept { return bytes_checked_; }

 private:
  void connect(std::size_t index);
  std::optional<std::size_t> pick_idle();
  void begin(std::size_t index, script next);
  void advance(std::size_t index);
  void take_turn();
  void await_idleness();

  server_addresses servers_;
  script_writer writer_;
  std::mt19937_64 random_;
  detail::epoll_set epoll_;
  std::vector<std::optional<client>> clients_;
  std::multimap<time_point, std::size_t> deaf_until_;
  std::vector<std::size_t> bursting_;
  std::vector<char> scratch_ = std::vector<char>(std::size_t{256} << 10);
  std::map<std::string_view, std::uint64_t> played_;
  std::uint64_t bytes_checked_ = 0;
  time_point next_patience_check_;
  bool reconnects_ = true;
};

}  // namespace sluice::soak
