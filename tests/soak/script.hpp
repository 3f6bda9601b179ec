#pragma once

// What a client does next, and exactly what it must get for it.

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>

#include <sluice/base/time.hpp>

namespace sluice::soak {

enum class ending : std::uint8_t {
  stay,           ///< The connection goes on.
  half_close,     ///< The client's FIN follows the request, and the server's must follow the reply.
  server_closes,  ///< The server's FIN must follow the reply.
  close,          ///< The client closes once it has read `reply`, although more is coming.
  reset,          ///< Likewise, with a reset.
};

struct script {
  std::string_view name;
  std::string request = {};
  std::string reply = {};
  ending end = ending::stay;

  /// The client reads nothing for this long.
  duration deaf_for = {};
};

class script_writer {
 public:
  explicit script_writer(std::uint64_t seed);

  /// Mostly small messages, and now and then a large one or a fault.
  script everyday();

  /// Makes the server hold as much as one connection can, for a while.
  script burst(duration length);

  script half_close();

 private:
  script small_messages();
  script large_message();
  script too_long_frame();
  script stall();
  script server_closes_unread();
  script client_closes_unread();
  script reset_in_mid_write();

  std::size_t between(std::size_t least, std::size_t most);
  std::string_view any_body(std::size_t size);
  script echoed(script begun, std::size_t frames, std::size_t least_size, std::size_t most_size);

  std::mt19937_64 random_;
  std::string noise_;
};

}  // namespace sluice::soak
