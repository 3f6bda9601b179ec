#include "transport/connect/address_race.hpp"

#include <algorithm>

#include "transport/names/host_name.hpp"

namespace sluice::detail {
namespace {

/// How long the other family's addresses wait for the preferred one's.
constexpr auto resolution_delay = std::chrono::milliseconds(50);

constexpr std::size_t most_reasons_told = 6;

bool can_reach(const address& local, address::family family) {
  return local == address() || local == address::any(local.port()) || local.kind() == family;
}

/// What a host without IPv6 gets for each IPv6 address says nothing about the server.
bool is_about_the_server(const error& failure) {
  return failure != std::errc::network_unreachable && failure != std::errc::address_not_available &&
         failure != std::errc::address_family_not_supported;
}

std::string reason_in(const error& failure) {
  constexpr std::string_view prefix = "connect ";
  return failure.message().substr(failure.message().starts_with(prefix) ? prefix.size() : 0);
}

}  // namespace

address_race::address_race(loop_core& loop, const connect_request& request, connect_attempt::listener& told)
    : loop_(loop), request_(request), told_(told) {
  std::array families{address::family::ipv6, address::family::ipv4};
  // A server that binds "localhost" is on 127.0.0.1.
  if (is_loopback_name(request.remote.name())) std::ranges::reverse(families);
  for (std::size_t index = 0; index < families.size(); ++index) {
    if (can_reach(request.local, families[index])) look_up(queues_[index], families[index]);
  }
  if (!is_looking_up()) try_next();
}

void address_race::look_up(family_queue& queue, address::family family) {
  queue.lookup = find_addresses(request_.names.get(), request_.remote, family, loop_);
  queue.waits = queue.lookup->subscribe(
      [this, &queue](const result<resolver::addresses>& answer) { on_answer(queue, answer); });
}

void address_race::on_answer(family_queue& queue, const result<resolver::addresses>& answer) {
  lookup_failure_.note(answer);
  if (answer) queue.untried.assign(answer->begin(), answer->end());
  queue.lookup.reset();
  const bool has_begun = !attempts_.empty() || !failures_.empty();
  if (!has_begun && queues_[0].lookup && !queue.untried.empty()) {
    next_attempt_ = loop_.schedule(resolution_delay, [this] { try_next(); });
  } else if (!has_begun || !next_attempt_.is_pending()) {
    try_next();
  }
}

/// The families take turns.
std::optional<address> address_race::take_next() {
  if (queues_[turn_].untried.empty()) turn_ = 1 - turn_;
  std::deque<address>& untried = queues_[turn_].untried;
  turn_ = 1 - turn_;
  if (untried.empty()) return std::nullopt;
  address next = std::move(untried.front());
  untried.pop_front();
  return next;
}

void address_race::try_next() {
  next_attempt_.cancel();
  while (const std::optional<address> next = take_next()) {
    try {
      attempts_.emplace_back(loop_, *next, request_, static_cast<connect_attempt::listener&>(*this));
      next_attempt_ = loop_.schedule(request_.attempt_delay, [this] { try_next(); });
      return;
    } catch (const error& cause) {
      failures_.push_back(cause);
    }
  }
  if (attempts_.empty() && !is_looking_up()) told_.on_failed(nullptr, total_failure());
}

void address_race::stop(const connect_attempt* winner) {
  next_attempt_.cancel();
  attempts_.remove_if([winner](const connect_attempt& each) { return &each != winner; });
  for (family_queue& queue : queues_) {
    queue.waits = {};
    if (const auto lookup = std::exchange(queue.lookup, std::nullopt)) lookup->abandon();
  }
}

void address_race::on_connected(connect_attempt& attempt) {
  stop(&attempt);
  told_.on_connected(attempt);
}

void address_race::on_failed(const connect_attempt* attempt, const error& cause) {
  failures_.push_back(cause);
  attempts_.remove_if([attempt](const connect_attempt& each) { return &each == attempt; });
  try_next();
}

error address_race::total_failure() const {
  if (failures_.empty()) return lookup_failure_.cause(request_.remote.name());
  const auto telling = std::ranges::find_if(failures_, is_about_the_server);
  const error& chief = telling != failures_.end() ? *telling : failures_.front();
  return {chief.code(), "connect " + request_.remote.to_string(), account()};
}

error address_race::timeout_error() const {
  return {std::errc::timed_out, "connect " + request_.remote.to_string(), "timed out: " + account()};
}

std::string address_race::account() const {
  std::vector<std::string> reasons;
  if (is_looking_up()) reasons.emplace_back("the look-up has not finished");
  if (const auto& trouble = lookup_failure_.trouble()) reasons.push_back(trouble->message());
  for (const error& each : failures_) reasons.push_back(reason_in(each));
  for (const connect_attempt& each : attempts_) reasons.push_back(each.remote().to_string() + ": no answer");

  const std::size_t told = std::min(reasons.size(), most_reasons_told);
  std::string text;
  for (std::size_t index = 0; index < told; ++index) text += (index == 0 ? "" : "; ") + reasons[index];
  if (told < reasons.size()) text += "; and " + std::to_string(reasons.size() - told) + " more";
  return text;
}

}  // namespace sluice::detail
