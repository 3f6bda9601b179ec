#include "load/over_tls.hpp"

#include <utility>

namespace bench {
namespace {

class tls_conversation final : public conversation {
 public:
  tls_conversation(std::unique_ptr<conversation> inner, const tls_context& client)
      : inner_(std::move(inner)), session_(client) {
    session_.connect(handshake_);
  }

  // They are encrypted in `append_due`, straight into the connection's output.
  std::string_view next_requests(std::size_t count) override {
    held_requests_ += count;
    return {};
  }

  std::size_t check_replies(std::string_view received) override {
    std::size_t replies = 0;
    while (!received.empty()) replies += inner_->check_replies(session_.read(received, handshake_));
    return replies;
  }

  void append_due(std::string& output) override {
    output += std::exchange(handshake_, {});
    if (!session_.is_established()) return;
    session_.check_protocol();

    std::string due;
    inner_->append_due(due);
    session_.write(due, output);
    if (held_requests_ > 0) session_.write(inner_->next_requests(std::exchange(held_requests_, 0)), output);
  }

  void append_farewell(std::string& output) override { session_.close(output); }

  bool is_spent() const override { return inner_->is_spent(); }

 private:
  std::unique_ptr<conversation> inner_;
  tls_session session_;
  std::string handshake_;
  std::size_t held_requests_ = 0;
};

}  // namespace

protocol over_tls(protocol inner, const tls_context& client) {
  return [inner = std::move(inner), &client] { return std::make_unique<tls_conversation>(inner(), client); };
}

}  // namespace bench
