// Futures and coroutines by themselves, on one loop.

#include "client/work.hpp"

namespace bench {
namespace {

constexpr int answer = 42;

bool is_answer(int given) { return given == answer; }

/// It is completed by a later task, so that whoever waits for it must listen.
sluice::future<int> answer_soon() {
  sluice::promise<int> later;
  sluice::future<int> outcome = later.get_future();
  sluice::executor::current()->execute([later = std::move(later)]() mutable { later.set_value(answer); });
  return outcome;
}

sluice::task<int> answer_at_once() { co_return answer; }

}  // namespace

work promises(const shape& given, style how) {
  return in_lanes(how, given, [] { return answer_soon(); }, is_answer);
}

work steps(const shape& given) {
  return in_lanes(
      style::listeners, given, [] { return answer_soon().then([](int first) { return first + 1; }); },
      [](int second) { return second == answer + 1; });
}

work submits(const shape& given) {
  return in_lanes(
      style::listeners, given, [&loops = given.loops] { return loops.submit([] { return answer; }); },
      is_answer);
}

work spawns(const shape& given) {
  return in_lanes(
      style::listeners, given, [&loops = given.loops] { return sluice::spawn(loops, answer_at_once); },
      is_answer);
}

}  // namespace bench
