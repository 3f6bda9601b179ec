#include "faults/fixture.hpp"

#include <algorithm>
#include <filesystem>

#include <sluice/channel/message_stream.hpp>
#include <sluice/channel/offload.hpp>

namespace sluice::test {
namespace {

task<> echo_stream(message_stream<bytes>& client) {
  while (auto data = co_await client.read()) co_await client.write(std::move(*data));
}

}  // namespace

std::size_t count_descriptors() {
  return static_cast<std::size_t>(
      std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd")));
}

void fault_test::SetUp() {
  both_pollers::SetUp();
  descriptors_at_start_ = count_descriptors();
}

void fault_test::TearDown() { EXPECT_EQ(count_descriptors(), descriptors_at_start_) << "descriptors leaked"; }

std::size_t fault_test::times_logged(std::string_view text) const {
  return static_cast<std::size_t>(
      std::ranges::count_if(captured.lines(), [&](const std::string& line) { return line.contains(text); }));
}

void add_any_echo(pipeline& handlers, scheduler& workers) {
  switch (handlers.channel().id() % 3) {
    case 0: return echo_bytes(handlers);
    case 1:
      handlers.add(offload(workers, [](context& ctx, bytes data) { ctx.write(std::move(data)); }));
      return;
    default: handlers.add(coroutine(echo_stream));
  }
}

bystander::bystander(loop_group& loops) {
  peer connection(value_of(server_bootstrap(loops).pipeline(echo_bytes).bind("127.0.0.1:0")).local_address());
  running_ = std::async(std::launch::async, &bystander::keep_exchanging, this, std::move(connection));
  expect_service();
}

bystander::~bystander() {
  expect_service();
  stopping_ = true;
  EXPECT_NO_THROW(running_.get());
}

void bystander::expect_service() {
  const std::size_t wanted = round_trips_ + 2;
  (void)eventually([&] {
    return round_trips_ >= wanted || running_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  EXPECT_GE(round_trips_, wanted) << "the bystander is no longer served";
}

void bystander::keep_exchanging(peer connection) {
  for (; !stopping_; ++round_trips_) {
    const std::string request = patterned_bytes(1 + round_trips_ * 997 % 20'000, round_trips_);
    if (connection.exchange(request) != request) throw std::runtime_error("the bystander got wrong bytes");
  }
}

bool echoes_whole(peer& far, std::string_view data) {
  auto sending = std::async(std::launch::async, [&] {
    far.send(data);
    far.send_fin();
  });
  const bool is_intact = far.read_to_end() == data;
  sending.get();
  return is_intact && far.saw_fin();
}

}  // namespace sluice::test
