#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/socket_calls.hpp"
#include "testing/simulator/simulated_socket.hpp"
#include "testing/simulator/turn_taker.hpp"

namespace sluice::detail {

/// Stands in for the kernel's sockets (simulated_sockets.cpp), and for what lies between hosts
/// (simulated_network.cpp).
class simulated_network final : public socket_calls {
 public:
  /// It answers this thread's calls for as long as it lives.
  simulated_network(turn_taker& turns, dice& roll, const fault_plan& plan, run_record& record);
  simulated_network(const simulated_network&) = delete;
  simulated_network& operator=(const simulated_network&) = delete;
  virtual ~simulated_network();

  turn_taker& turns() const noexcept { return turns_; }
  dice& roll() const noexcept { return roll_; }
  const fault_plan& plan() const noexcept { return plan_; }
  run_record& record() const noexcept { return record_; }

  /// With that probability, a count from 1 to this one.
  std::size_t perhaps_fewer(std::size_t count, double probability);

  // Sockets.

  system_result<descriptor> open(address::family family) override;
  system_result<void> bind(int socket, const address& where) override;
  system_result<void> listen(int socket, int backlog) override;
  system_result<void> connect(int socket, const address& remote) override;
  system_result<void> set_option(int socket, int level, int name, std::span<const std::byte> value) override;
  system_result<int> get_option(int socket, int level, int name) override;
  address local_address(int socket) noexcept override { return at(socket).local; }
  address remote_address(int socket, address::family /*family*/) noexcept override {
    return end_of(socket).remote();
  }
  bool has_ended(int socket) noexcept override { return end_of(socket).has_ended(); }
  std::size_t unread(int socket) noexcept override { return end_of(socket).unread(); }
  std::size_t unacknowledged(int socket) noexcept override { return end_of(socket).unacknowledged(); }
  system_result<std::size_t> send_file(int socket, int file, std::uint64_t offset,
                                       std::size_t count) override;
  void send_fin(int socket) noexcept override { end_of(socket).send_fin(); }
  void reset_on_close(int socket) noexcept override { at(socket).resets_on_close = true; }
  void close(int number) noexcept override;

  /// Call it only if the listener is readable.
  system_result<descriptor> accept(int listener);

  /// Null if the descriptor is a real one, or closed.
  simulated_socket* find(int socket) noexcept;
  simulated_socket& at(int socket) noexcept;
  tcp_end& end_of(int socket) noexcept { return *at(socket).connection; }
  const std::map<int, simulated_socket>& open_sockets() const noexcept { return sockets_; }

  /// A SYN has come, which this accepts or refuses. False means that it must come again.
  bool offer(const std::shared_ptr<tcp_end>& server);

  // Faults. Only the hosts of the addresses matter for a partition.

  void partition(const address& one, const address& other);
  void partition_for_a_while(const address& one, const address& other);
  void heal(const address& one, const address& other);

  /// Whether a partition keeps segments from this end. It then takes them when that heals.
  bool holds_up(const std::shared_ptr<tcp_end>& end);

  void note_harm(const tcp_end& either);
  bool was_harmed() const noexcept { return !harmed_clients_.empty(); }
  bool was_harmed(const address& client) const { return harmed_clients_.contains(client.to_string()); }

 private:
  using host_pair = std::pair<std::string, std::string>;

  struct cut {
    time_point since;
    time_point until;
    std::vector<std::shared_ptr<tcp_end>> waiting = {};
  };

  static host_pair hosts_of(const address& one, const address& other);
  void cut_until(const host_pair& hosts, time_point until);
  void tend_cut(const host_pair& hosts, time_point since);
  void heal(const host_pair& hosts);

  descriptor add(simulated_socket socket);
  tcp_settings settings_of(const simulated_socket& socket);
  static tcp_settings settings_of(const simulated_socket& socket, tcp_settings settings);
  std::vector<simulated_socket*> listeners_for(const address& where);
  bool is_taken(const address& where, const simulated_socket& wanted_by);
  std::uint16_t free_port();

  turn_taker& turns_;
  dice& roll_;
  const fault_plan& plan_;
  run_record& record_;
  socket_calls* kernel_;

  /// Above any that Linux gives out, so that a real system call on one fails.
  static constexpr int first_number = 1 << 30;
  int next_number_ = first_number;
  std::map<int, simulated_socket> sockets_;
  std::multimap<std::uint16_t, int> bound_;  // By port. Accepted sockets are not among them.
  std::uint16_t last_port_ = 0;

  std::map<host_pair, cut> cuts_;
  std::set<std::string> harmed_clients_;
};

}  // namespace sluice::detail
