#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <sluice/base/address.hpp>
#include <sluice/base/descriptor.hpp>

namespace sluice::test {

/// The far end of a connection: a plain blocking socket that shares no I/O code with the library. A call
/// throws if it fails or runs out of patience. One thread may send while another reads.
class peer {
 public:
  /// Not connected yet.
  explicit peer(address::family family);
  explicit peer(const address& server) : peer(server.kind()) { connect(server); }
  explicit peer(descriptor connected);

  void connect(const address& server);
  void send(std::string_view data);

  /// Sends what the socket takes without waiting, and returns how much that was.
  std::size_t try_send(std::string_view data);

  /// Returns fewer bytes only if the stream ends.
  std::string read(std::size_t count);
  std::string read_to_end() { return read(std::string::npos); }

  /// Sends `request` and reads a reply of the same size.
  std::string exchange(std::string_view request);

  // How the stream ended, once a read has met its end.
  bool saw_fin() const noexcept { return ending_ == ending::fin; }
  bool saw_reset() const noexcept { return ending_ == ending::reset; }

  /// Waits until all that was sent has reached the other side's socket.
  void await_acknowledgement() const;

  void send_fin();
  void close() { socket_ = {}; }
  void reset();

  address local_address() const;
  int number() const noexcept { return socket_.get(); }

 private:
  enum class ending : std::uint8_t { none, fin, reset };

  descriptor socket_;
  ending ending_ = ending::none;
};

/// A free port on loopback. It refuses connections until `listen` is called.
class peer_listener {
 public:
  explicit peer_listener(std::string_view host = "127.0.0.1");

  /// Linux queues one connection more than `backlog`, and ignores further attempts.
  void listen(int backlog = 128);
  peer accept();
  address local_address() const { return socket_.local_address(); }

 private:
  peer socket_;
};

/// Finds out by trying to bind, so it connects to nobody.
bool has_listener(const address& where);

bool has_ipv6_loopback();

/// Bytes that do not repeat, so that a lost, doubled or misplaced piece shows.
std::string patterned_bytes(std::size_t size, std::uint64_t seed = 0);

}  // namespace sluice::test
