#include "load/script.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>
#include <vector>

namespace bench {
namespace {

// A script is long enough that a lost, repeated or misdelivered reply shows, and short enough to stay in
// the cache.
constexpr std::size_t min_script_bytes = 128 * 1024;
constexpr std::size_t min_script_length = 5;

struct script {
  std::string requests;
  std::string replies;
  std::size_t length = 0;

  std::size_t request_size() const { return requests.size() / length; }
  std::size_t reply_size() const { return replies.size() / length; }
};

/// A position in bytes that repeat for ever.
class cycle {
 public:
  cycle(std::string_view bytes, std::size_t position) : bytes_(bytes), position_(position) {}

  /// The next `size` bytes, or fewer if the cycle starts again before then.
  std::string_view take(std::size_t size) {
    const std::string_view taken = bytes_.substr(position_, size);
    position_ = (position_ + taken.size()) % bytes_.size();
    return taken;
  }

 private:
  std::string_view bytes_;
  std::size_t position_;
};

class scripted_conversation final : public conversation {
 public:
  scripted_conversation(std::shared_ptr<const script> source, std::size_t first)
      : script_(std::move(source)),
        requests_(script_->requests, first * script_->request_size()),
        replies_(script_->replies, first * script_->reply_size()) {}

  std::string_view next_requests(std::size_t count) override {
    const std::size_t size = count * script_->request_size();
    const std::string_view taken = requests_.take(size);
    if (taken.size() == size) return taken;

    // Requests that span the end of the script are joined, so that they still go out in one send.
    joined_ = taken;
    while (joined_.size() < size) joined_ += requests_.take(size - joined_.size());
    return joined_;
  }

  std::size_t check_replies(std::string_view received) override {
    const std::size_t pending = partial_reply_ + received.size();
    while (!received.empty()) {
      const std::string_view expected = replies_.take(received.size());
      if (!received.starts_with(expected)) throw std::runtime_error("the server sent a wrong reply");
      received.remove_prefix(expected.size());
    }
    partial_reply_ = pending % script_->reply_size();
    return pending / script_->reply_size();
  }

 private:
  std::shared_ptr<const script> script_;
  cycle requests_;
  cycle replies_;
  std::string joined_;
  std::size_t partial_reply_ = 0;
};

}  // namespace

std::string random_bytes(std::mt19937& random, std::size_t size, int lowest, int highest) {
  std::uniform_int_distribution<int> byte(lowest, highest);
  std::string bytes(size, '\0');
  std::ranges::generate(bytes, [&] { return static_cast<char>(byte(random)); });
  return bytes;
}

protocol scripted(const std::function<exchange(std::mt19937&)>& make_exchange) {
  std::mt19937 random;  // The default seed gives every server the same bytes.
  std::vector<exchange> exchanges;
  while (exchanges.size() < min_script_length ||
         exchanges.size() * exchanges[0].request.size() < min_script_bytes) {
    exchanges.push_back(make_exchange(random));
  }
  return scripted(exchanges);
}

protocol scripted(std::span<const exchange> exchanges) {
  exchange all;
  for (const exchange& each : exchanges) all += each;
  auto written =
      std::make_shared<const script>(std::move(all.request), std::move(all.reply), exchanges.size());
  return [written, random = std::mt19937()]() mutable {
    return std::make_unique<scripted_conversation>(written, random() % written->length);
  };
}

}  // namespace bench
