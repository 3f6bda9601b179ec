#include <sluice/testing/simulation.hpp>

#include "testing/simulator/simulated_world.hpp"

namespace sluice::testing {
namespace {

address host_named(std::string_view host) {
  const result<address> parsed = address::parse_ip(host);
  if (!parsed) throw parsed.error();
  return *parsed;
}

}  // namespace

std::uint64_t simulation::seed() const noexcept { return world_->seed(); }

std::uint64_t simulation::random(std::uint64_t least, std::uint64_t most) {
  if (least > most) throw error(std::errc::invalid_argument, "draw a number", "the least is above the most");
  return world_->roll().between(least, most);
}

bool simulation::chance(double probability) { return world_->roll().chance(probability); }
std::size_t simulation::random_size(std::size_t most) { return world_->roll().any_magnitude(most); }
duration simulation::random_duration(duration most) { return world_->roll().up_to(most); }

void simulation::sleep_for(duration length) { world_->wait_until({}, length); }

bool simulation::run_until(const std::function<bool()>& condition, duration limit) {
  return world_->wait_until(condition, limit);
}

duration simulation::elapsed() const noexcept { return world_->record().elapsed(); }

simulated_thread simulation::start_thread(const std::string& name, task_function body) {
  return simulated_thread(world_->start_thread(name, std::move(body)));
}

void simulation::send_signal() { world_->send_signal(); }
void simulation::set_faults(const faults& allowed) { world_->set_faults(allowed); }

void simulation::partition(std::string_view host, std::string_view other_host) {
  world_->network().partition(host_named(host), host_named(other_host));
}

void simulation::heal(std::string_view host, std::string_view other_host) {
  world_->network().heal(host_named(host), host_named(other_host));
}

bool simulation::was_harmed() const noexcept { return world_->network().was_harmed(); }

bool simulation::was_harmed(const channel& either_end) const {
  const detail::simulated_network& network = world_->network();
  return network.was_harmed(either_end.local_address()) || network.was_harmed(either_end.remote_address());
}

void simulation::fail(std::string_view why) { world_->record().fail(world_->thread_name(), why); }

bool simulation::check(bool holds, std::string_view what) {
  if (!holds) fail("this does not hold: " + std::string(what));
  return holds;
}

void simulation::note(std::string_view text) {
  world_->record().trace(world_->thread_name(), [&] { return text; });
}

}  // namespace sluice::testing
