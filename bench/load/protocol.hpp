#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace bench {

/// What one connection says, and what it must hear in return. It knows no sockets.
class conversation {
 public:
  virtual ~conversation() = default;

  /// The bytes of the next `count` requests. They stay valid until the next call. A conversation may instead
  /// return none, and hold the requests back for `append_due`.
  virtual std::string_view next_requests(std::size_t count) = 0;

  /// Checks the next bytes from the server, which may be split anywhere, and returns how many replies they
  /// complete. Throws if they are wrong.
  virtual std::size_t check_replies(std::string_view received) = 0;

  /// Adds what can be sent by now: the next step of a handshake, or requests that were held back.
  virtual void append_due(std::string& /*output*/) {}

  /// Adds what must be sent last.
  virtual void append_farewell(std::string& /*output*/) {}

  /// Whether it has yet to be let in, and so would miss a broadcast.
  virtual bool is_opening() const { return false; }

  /// Whether the server has given proper notice that no more replies will come on this connection.
  virtual bool is_spent() const { return false; }
};

/// Starts a conversation for each new connection. A copy starts the same ones as its original will.
using protocol = std::function<std::unique_ptr<conversation>()>;

struct protocol_options {
  /// The bytes of a request on the wire, or of the content where a protocol carries a message, a value or a
  /// body. A fixed HTTP request ignores it.
  std::size_t size = 32;
  std::size_t routes = 1;
  bool mixed = false;  // Sizes vary, up to `size`.
  bool non_ascii = false;
  bool encrypted = false;
  bool echoed = false;   // The server is a floor, which sends the requests back.
  bool listens = false;  // To a broadcast, and makes no requests.
};

using protocol_factory = protocol (*)(const protocol_options& options);

/// Every protocol, by name.
const std::map<std::string, protocol_factory>& protocols();

}  // namespace bench
