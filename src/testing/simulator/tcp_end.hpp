#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <sluice/base/address.hpp>
#include <sluice/base/time.hpp>

#include "base/system_call.hpp"

namespace sluice::detail {

class simulated_network;

/// What the socket's options decide.
struct tcp_settings {
  std::size_t send_buffer;
  std::size_t receive_buffer;
  duration silence_limit = {};         ///< When keepalive gives up on an idle connection.
  duration unacknowledged_limit = {};  ///< When retransmission does.
};

/// One end of a simulated connection. It behaves as a Linux socket does, as far as a program can tell:
/// buffers and windows, FIN behind the data, and what a reset destroys and spares. Loss shows only as delay.
class tcp_end {
 public:
  /// Sends a SYN, and returns the client's end. Both ends live as long as either is held or has a segment
  /// under way.
  static std::shared_ptr<tcp_end> connect(simulated_network& network, const address& local,
                                          const address& remote, const tcp_settings& settings);

  const address& local() const noexcept { return local_; }
  const address& remote() const noexcept { return peer_->local_; }
  const address& client() const noexcept { return is_client_ ? local_ : remote(); }
  bool has_ended() const noexcept { return state_ == state::ended; }
  bool is_readable() const noexcept { return unread() != 0 || fin_arrived_ || has_ended(); }
  bool is_writable() const noexcept;
  std::size_t unread() const noexcept { return received_.size(); }
  std::size_t unacknowledged() const noexcept;
  std::errc take_error() noexcept { return std::exchange(error_, {}); }

  /// A full socket takes nothing.
  system_result<std::size_t> send(std::span<const std::string_view> parts);

  /// No bytes mean the end of input. Call it only if the end is readable.
  system_result<std::size_t> receive(std::span<char> room);

  void send_fin();
  void close(bool with_reset);

  // For the network.

  /// Answers the SYN.
  void establish(const tcp_settings& for_server);

  /// Ends the connection with this error, and sends a reset.
  void abort(std::errc cause);

  /// Nothing has passed for this long.
  void note_silence(duration length);
  void take_arrivals();

  tcp_settings settings = {};
  std::function<void()> on_change;

 private:
  enum class state : std::uint8_t { connecting, established, ended };
  enum class signal : std::uint8_t { syn, syn_ack, data, fin, ack, reset };

  /// Positions count bytes from the start of the stream, and the FIN as one more.
  struct segment {
    signal kind;
    time_point arrival = {};
    std::uint64_t end = 0;  ///< Of the data, or of what is acknowledged.
    std::uint64_t window_end = 0;
  };

  std::shared_ptr<tcp_end> shared() { return {both_.lock(), this}; }
  void transmit(signal kind, std::uint64_t end = 0);
  void note_output();
  void transmit_what_fits();
  void expect(time_point arrival);
  void take(const segment& arrived);
  void take_data(std::uint64_t end);
  void end_with(std::errc cause);
  void tempt_fate();

  template <class Describe>
  void trace(Describe describe) const;

  simulated_network* network_ = nullptr;
  std::weak_ptr<void> both_;
  tcp_end* peer_ = nullptr;
  address local_;
  bool is_client_ = false;
  state state_ = state::connecting;
  std::errc error_ = {};
  bool is_closed_ = false;
  std::deque<segment> inbound_;

  std::deque<char> outgoing_;  // Written, and not yet at the peer.
  std::uint64_t written_ = 0;
  std::uint64_t transmitted_ = 0;
  std::uint64_t acknowledged_ = 0;
  std::uint64_t window_end_ = 0;
  time_point awaits_ack_since_;
  bool fin_written_ = false;

  std::deque<char> received_;
  std::uint64_t arrived_ = 0;
  bool fin_arrived_ = false;
};

}  // namespace sluice::detail
