#include "soak/load.hpp"

#include <algorithm>
#include <array>

namespace sluice::soak {

using std::chrono::steady_clock;

load::load(server_addresses servers, std::size_t connections, std::uint64_t seed)
    : servers_(std::move(servers)), writer_(seed), random_(seed), clients_(connections) {
  for (std::size_t index = 0; index < connections; ++index) connect(index);
}

void load::run_until(time_point end, unsigned rate) {
  const duration interval = duration(std::chrono::seconds(1)) / rate;
  for (time_point due = steady_clock::now(); steady_clock::now() < end; take_turn()) {
    for (const time_point now = steady_clock::now(); due <= now; due += interval) {
      if (const auto index = pick_idle()) begin(*index, writer_.everyday());
    }
  }
}

void load::begin_burst(std::size_t connections, duration length) {
  for (std::size_t index = 0; index < clients_.size() && bursting_.size() < connections; ++index) {
    if (clients_[index]->is_busy()) continue;
    bursting_.push_back(index);
    begin(index, writer_.burst(length));
  }
}

void load::finish() {
  await_idleness();
  reconnects_ = false;
  for (std::size_t index = 0; index < clients_.size(); ++index) begin(index, writer_.half_close());
  await_idleness();
}

void load::connect(std::size_t index) {
  const client& made = clients_[index].emplace(servers_[index % servers_.size()]);
  detail::value_or_throw(epoll_.add(made.number(), EPOLLIN | EPOLLOUT | EPOLLET, {.u64 = index}),
                         "poll a client");
}

/// Tries once, so a server that falls behind gets less load.
std::optional<std::size_t> load::pick_idle() {
  const std::size_t index = random_() % clients_.size();
  return clients_[index]->is_busy() ? std::nullopt : std::optional(index);
}

void load::begin(std::size_t index, script next) {
  const duration deaf_for = next.deaf_for;
  clients_[index]->begin(std::move(next));
  if (deaf_for != duration()) deaf_until_.emplace(steady_clock::now() + deaf_for, index);
  advance(index);
}

void load::advance(std::size_t index) {
  if (!clients_[index]) return;
  const std::optional<script> finished = clients_[index]->advance(scratch_);
  if (!finished) return;
  ++played_[finished->name];
  bytes_checked_ += finished->reply.size();
  std::erase(bursting_, index);
  if (finished->end == ending::stay) return;
  clients_[index].reset();
  if (reconnects_) connect(index);
}

void load::take_turn() {
  std::array<epoll_event, 256> room{};
  for (const epoll_event& ready : epoll_.wait(room, 5)) advance(ready.data.u64);

  const time_point now = steady_clock::now();
  while (!deaf_until_.empty() && deaf_until_.begin()->first <= now) {
    advance(deaf_until_.extract(deaf_until_.begin()).mapped());
  }
  if (now < next_patience_check_) return;
  next_patience_check_ = now + std::chrono::seconds(1);
  for (const std::optional<client>& each : clients_) {
    if (each) each->check_patience();
  }
}

void load::await_idleness() {
  while (std::ranges::any_of(clients_, [](const auto& each) { return each && each->is_busy(); })) take_turn();
}

}  // namespace sluice::soak
