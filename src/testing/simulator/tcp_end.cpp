#include "testing/simulator/tcp_end.hpp"

#include <algorithm>
#include <array>

#include "testing/simulator/simulated_network.hpp"

namespace sluice::detail {

using namespace std::chrono_literals;

namespace {

constexpr duration syn_limit = 127s;

std::string text_of(std::errc code) { return std::make_error_code(code).message(); }

}  // namespace

template <class Describe>
void tcp_end::trace(Describe describe) const {
  network_->record().trace(
      "network", [&] { return local().to_string() + " to " + remote().to_string() + " " + describe(); });
}

std::shared_ptr<tcp_end> tcp_end::connect(simulated_network& network, const address& local,
                                          const address& remote, const tcp_settings& settings) {
  const auto both = std::make_shared<std::array<tcp_end, 2>>();
  auto& [client, server] = *both;
  client.network_ = server.network_ = &network;
  client.both_ = server.both_ = both;
  client.peer_ = &server;
  server.peer_ = &client;
  client.local_ = local;
  server.local_ = remote;
  client.is_client_ = true;
  client.settings = settings;
  client.trace([] { return "connects"; });
  client.transmit(signal::syn);
  return client.shared();
}

void tcp_end::establish(const tcp_settings& for_server) {
  settings = for_server;
  state_ = state::established;
  transmit(signal::syn_ack);
}

std::size_t tcp_end::unacknowledged() const noexcept {
  return written_ + (fin_written_ ? 1 : 0) - acknowledged_;
}

bool tcp_end::is_writable() const noexcept {
  if (state_ != state::established) return has_ended();
  return fin_written_ || 3 * unacknowledged() <= 2 * settings.send_buffer;
}

system_result<std::size_t> tcp_end::send(std::span<const std::string_view> parts) {
  if (has_ended() || fin_written_) {
    const std::errc cause = error_ != std::errc() ? take_error() : std::errc::broken_pipe;
    trace([&] { return "cannot send: " + text_of(cause); });
    return std::unexpected(cause);
  }
  std::size_t offered = 0;
  for (const std::string_view part : parts) offered += part.size();
  std::size_t count =
      std::min(offered, settings.send_buffer - std::min(settings.send_buffer, unacknowledged()));
  count = network_->perhaps_fewer(count, network_->plan().short_write);
  trace([&] { return "sends " + std::to_string(count) + " of " + std::to_string(offered) + " bytes"; });

  for (std::size_t left = count; std::string_view part : parts) {
    part = part.substr(0, left);
    outgoing_.insert(outgoing_.end(), part.begin(), part.end());
    left -= part.size();
  }
  note_output();
  written_ += count;
  transmit_what_fits();
  return count;
}

system_result<std::size_t> tcp_end::receive(std::span<char> room) {
  // What came before a reset can still be read, and a FIN hides the reset that follows it.
  if (unread() == 0) {
    const std::errc cause = fin_arrived_ ? std::errc() : take_error();
    trace([&] { return "reads " + (cause == std::errc() ? "the end" : text_of(cause)); });
    if (cause != std::errc()) return std::unexpected(cause);
    return 0;
  }
  const std::size_t count =
      network_->perhaps_fewer(std::min(unread(), room.size()), network_->plan().split_read);
  trace([&] { return "reads " + std::to_string(count) + " of " + std::to_string(unread()) + " bytes"; });
  const auto end = received_.begin() + static_cast<std::ptrdiff_t>(count);
  std::copy(received_.begin(), end, room.data());
  received_.erase(received_.begin(), end);
  if (!has_ended() && !fin_arrived_) transmit(signal::ack, arrived_);
  return count;
}

void tcp_end::send_fin() {
  if (state_ != state::established || fin_written_) return;
  note_output();
  fin_written_ = true;
  trace([] { return "ends its output"; });
  transmit_what_fits();
  if (on_change) on_change();
}

void tcp_end::close(bool with_reset) {
  trace([&] { return "closes, with " + std::to_string(unread()) + " bytes unread"; });
  is_closed_ = true;
  on_change = nullptr;
  with_reset || unread() != 0 || state_ == state::connecting ? abort(std::errc::connection_reset)
                                                             : send_fin();
  received_.clear();
}

void tcp_end::abort(std::errc cause) {
  if (has_ended()) return;
  trace([&] { return "resets: " + text_of(cause); });
  // Segments that were lost on the way are never sent again.
  std::deque<segment>& under_way = peer_->inbound_;
  if (network_->plan().longest_delay > 0ns) under_way.resize(network_->roll().between(0, under_way.size()));
  transmit(signal::reset);
  end_with(cause);
}

void tcp_end::note_output() {
  if (unacknowledged() == 0) awaits_ack_since_ = network_->turns().now();
}

void tcp_end::note_silence(duration length) {
  duration limit = state_ == state::connecting ? syn_limit : settings.silence_limit;
  if (unacknowledged() != 0) {
    // Retransmission counts from the send, however long the path had been cut by then.
    length = std::min<duration>(length, network_->turns().now() - awaits_ack_since_);
    limit = settings.unacknowledged_limit;
  }
  if (length >= limit) abort(std::errc::timed_out);
}

void tcp_end::end_with(std::errc cause) {
  state_ = state::ended;
  error_ = cause;
  if (on_change) on_change();
}

void tcp_end::transmit_what_fits() {
  while (transmitted_ < std::min(written_, window_end_)) {
    const std::size_t fits = std::min(written_, window_end_) - transmitted_;
    transmitted_ += network_->perhaps_fewer(fits, network_->plan().split_read / 2);
    transmit(signal::data, transmitted_);
  }
  if (fin_written_ && transmitted_ == written_) transmit(signal::fin, ++transmitted_);
}

void tcp_end::transmit(signal kind, std::uint64_t end) {
  dice& roll = network_->roll();
  time_point arrival = network_->turns().now() + roll.up_to(network_->plan().longest_delay);
  if (kind != signal::ack && roll.chance(network_->plan().connection_stall)) {
    trace([] { return "stalls"; });
    arrival += roll.up_to(1s);
  }
  if (!peer_->inbound_.empty()) arrival = std::max(arrival, peer_->inbound_.back().arrival);
  peer_->inbound_.push_back({.kind = kind,
                             .arrival = arrival,
                             .end = end,
                             .window_end = arrived_ - unread() + settings.receive_buffer});
  peer_->expect(arrival);
  if (kind != signal::ack && kind != signal::reset) tempt_fate();
}

void tcp_end::expect(time_point arrival) {
  network_->turns().at(arrival, [self = shared()] { self->take_arrivals(); });
}

/// Faults follow activity, mostly closely, because that is when there is something to break.
void tcp_end::tempt_fate() {
  const auto strike_soon = [this](double fault_plan::* rate, void (*strike)(tcp_end&)) {
    dice& roll = network_->roll();
    if (!roll.chance(network_->plan().*rate)) return;
    const std::shared_ptr<tcp_end> victim = roll.chance(0.5) ? shared() : peer_->shared();
    network_->turns().after(roll.up_to(3s), [victim, rate, strike] {
      if (victim->state_ != state::established || victim->network_->plan().*rate == 0) return;
      victim->trace([] { return "meets a fault"; });
      victim->network_->note_harm(*victim);
      strike(*victim);
    });
  };
  strike_soon(&fault_plan::reset, [](tcp_end& victim) { victim.abort(std::errc::connection_reset); });
  strike_soon(&fault_plan::half_close, [](tcp_end& victim) { victim.send_fin(); });
  strike_soon(&fault_plan::partition, [](tcp_end& victim) {
    victim.network_->partition_for_a_while(victim.local(), victim.remote());
  });
}

void tcp_end::take_arrivals() {
  while (!inbound_.empty() && inbound_.front().arrival <= network_->turns().now()) {
    if (network_->holds_up(shared())) return;
    // A SYN that finds the backlog full is dropped, and comes again.
    if (inbound_.front().kind == signal::syn && !peer_->has_ended() && !network_->offer(shared())) {
      return expect(inbound_.front().arrival = network_->turns().now() + 1s);
    }
    const segment arrived = inbound_.front();
    inbound_.pop_front();
    if (!has_ended()) take(arrived);
  }
}

void tcp_end::take(const segment& arrived) {
  window_end_ = std::max(window_end_, arrived.window_end);
  switch (arrived.kind) {
    case signal::syn: return;
    case signal::syn_ack: state_ = state::established; break;
    case signal::ack: acknowledged_ = arrived.end; break;
    case signal::data:
      if (is_closed_) return abort(std::errc::connection_reset);
      take_data(arrived.end);
      break;
    case signal::fin:
      trace([] { return "gets FIN"; });
      fin_arrived_ = true;
      transmit(signal::ack, arrived.end);
      break;
    case signal::reset:
      trace([] { return "gets a reset"; });
      if (state_ == state::connecting) return end_with(std::errc::connection_refused);
      return end_with(fin_arrived_ ? std::errc::broken_pipe : std::errc::connection_reset);
  }
  if (fin_arrived_ && fin_written_ && unacknowledged() == 0) return end_with({});
  transmit_what_fits();
  if (on_change) on_change();
}

void tcp_end::take_data(std::uint64_t end) {
  std::deque<char>& source = peer_->outgoing_;
  const auto last = source.begin() + static_cast<std::ptrdiff_t>(end - std::exchange(arrived_, end));
  received_.insert(received_.end(), source.begin(), last);
  source.erase(source.begin(), last);
  transmit(signal::ack, arrived_);
}

}  // namespace sluice::detail
