#include "load/opening.hpp"

#include <cstddef>
#include <stdexcept>
#include <utility>

namespace bench {
namespace {

class opened_conversation final : public conversation {
 public:
  opened_conversation(std::string opening, answer_check take_answer, std::unique_ptr<conversation> rest)
      : opening_(std::move(opening)), take_answer_(std::move(take_answer)), rest_(std::move(rest)) {}

  std::string_view next_requests(std::size_t count) override {
    if (open_) return rest_->next_requests(count);
    held_requests_ += count;
    return {};
  }

  std::size_t check_replies(std::string_view received) override {
    open_ = open_ || take_answer_(received);
    return open_ ? rest_->check_replies(received) : 0;
  }

  void append_due(std::string& output) override {
    if (!opening_.empty()) output += std::exchange(opening_, {});
    if (open_ && held_requests_ > 0) output += rest_->next_requests(std::exchange(held_requests_, 0));
  }

  bool is_opening() const override { return !open_; }

 private:
  std::string opening_;
  answer_check take_answer_;
  std::unique_ptr<conversation> rest_;
  std::size_t held_requests_ = 0;
  bool open_ = false;
};

}  // namespace

std::unique_ptr<conversation> after_opening(std::string opening, answer_check take_answer,
                                            std::unique_ptr<conversation> rest) {
  return std::make_unique<opened_conversation>(std::move(opening), std::move(take_answer), std::move(rest));
}

std::unique_ptr<conversation> after_opening(exchange opening, std::unique_ptr<conversation> rest) {
  auto take_answer = [awaited = std::move(opening.reply)](std::string_view& received) mutable {
    const std::string_view piece = received.substr(0, awaited.size());
    if (!awaited.starts_with(piece)) throw std::runtime_error("the server answered the opening wrongly");
    received.remove_prefix(piece.size());
    awaited.erase(0, piece.size());
    return awaited.empty();
  };
  return after_opening(std::move(opening.request), std::move(take_answer), std::move(rest));
}

}  // namespace bench
