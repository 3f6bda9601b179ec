#include "load/script.hpp"

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <utility>
#include <vector>

namespace bench {
namespace {

// A script is long enough that a lost, repeated or misdelivered reply shows, and short enough to stay in
// the cache.
constexpr std::size_t min_script_bytes = 128 * 1024;
constexpr std::size_t max_script_bytes = 32 * 1024 * 1024;

// It is a prime, so that a piece which is out of place by a power of two still shows.
constexpr std::size_t period_of_random_bytes = 65'537;

/// Messages side by side.
struct sequence {
  void add(std::string_view message) {
    bytes += message;
    starts.push_back(static_cast<std::uint32_t>(bytes.size()));
  }

  std::size_t length() const { return starts.size() - 1; }

  std::string bytes;
  std::vector<std::uint32_t> starts = {0};  // And the end of the last.
};

struct script {
  void add(const exchange& next) {
    requests.add(next.request);
    replies.add(next.reply);
  }

  sequence requests;
  sequence replies;
};

class scripted_conversation final : public conversation {
 public:
  scripted_conversation(std::shared_ptr<const script> source, std::size_t first)
      : script_(std::move(source)), request_(first), reply_(first), heard_(script_->replies.starts[first]) {}

  std::string_view next_requests(std::size_t count) override {
    const std::string_view taken = take_requests(count);
    if (count == 0) return taken;

    // Requests that span the end of the script are joined, so that they still go out in one send.
    joined_ = taken;
    while (count > 0) joined_ += take_requests(count);
    return joined_;
  }

  std::size_t check_replies(std::string_view received) override {
    const sequence& replies = script_->replies;
    std::size_t whole = 0;
    while (!received.empty()) {
      const std::string_view expected = std::string_view(replies.bytes).substr(heard_, received.size());
      if (!received.starts_with(expected)) throw std::runtime_error("the server sent a wrong reply");
      received.remove_prefix(expected.size());
      heard_ += expected.size();

      const auto ends = std::span(replies.starts).subspan(reply_ + 1);
      const auto unfinished = std::ranges::find_if(ends, [this](std::size_t end) { return end > heard_; });
      const auto finished = static_cast<std::size_t>(unfinished - ends.begin());
      whole += finished;
      reply_ += finished;
      if (reply_ == replies.length()) reply_ = heard_ = 0;
    }
    return whole;
  }

 private:
  /// Stops at the end of the script, and leaves in `count` how many are still wanted.
  std::string_view take_requests(std::size_t& count) {
    const sequence& requests = script_->requests;
    const std::size_t end = std::min(request_ + count, requests.length());
    const std::size_t start = requests.starts[request_];
    count -= end - request_;
    request_ = end % requests.length();
    return std::string_view(requests.bytes).substr(start, requests.starts[end] - start);
  }

  std::shared_ptr<const script> script_;
  std::size_t request_;  // The next to send.
  std::size_t reply_;    // The next to be whole.
  std::size_t heard_;    // A place in the bytes of the replies.
  std::string joined_;
};

protocol following(script written) {
  return [shared = std::make_shared<const script>(std::move(written)), random = std::mt19937()]() mutable {
    return std::make_unique<scripted_conversation>(shared, random() % shared->requests.length());
  };
}

}  // namespace

std::string random_bytes(std::mt19937& random, std::size_t size, int lowest, int highest) {
  std::uniform_int_distribution<int> byte(lowest, highest);
  std::string bytes(std::min(size, period_of_random_bytes), '\0');
  std::ranges::generate(bytes, [&] { return static_cast<char>(byte(random)); });
  bytes.reserve(size);
  while (bytes.size() < size) bytes.append(bytes, 0, size - bytes.size());
  return bytes;
}

protocol scripted(const std::function<exchange(std::mt19937&)>& make_exchange, std::size_t least_length) {
  std::mt19937 random;  // The default seed gives every server the same bytes.
  script written;
  std::size_t bytes = 0;
  while (bytes < min_script_bytes || (written.requests.length() < least_length && bytes < max_script_bytes)) {
    written.add(make_exchange(random));
    bytes = std::max(written.requests.bytes.size(), written.replies.bytes.size());
  }
  return following(std::move(written));
}

protocol scripted(std::span<const exchange> exchanges) {
  script written;
  for (const exchange& each : exchanges) written.add(each);
  return following(std::move(written));
}

}  // namespace bench
