#include "load/http.hpp"

#include <optional>
#include <stdexcept>
#include <utility>

#include "load/response_head.hpp"

namespace bench {
namespace {

/// What all connections share.
struct http_script {
  std::string request;
  std::string body;
  std::string requests = {};       // As many as the longest burst so far.
  std::string accepted_head = {};  // The last that passed the checks.
};

class http_conversation final : public conversation {
 public:
  explicit http_conversation(std::shared_ptr<http_script> script) : script_(std::move(script)) {}

  std::string_view next_requests(std::size_t count) override {
    const std::size_t size = count * script_->request.size();
    while (script_->requests.size() < size) script_->requests += script_->request;
    return std::string_view(script_->requests).substr(0, size);
  }

  std::size_t check_replies(std::string_view received) override {
    std::size_t replies = 0;
    while (!received.empty()) {
      if (!awaited_body_ && !take_head(received)) break;
      if (take_body(received)) ++replies;
    }
    return replies;
  }

 private:
  // A server's heads change only with the Date, so nearly all are checked by one comparison.
  bool take_head(std::string_view& received) {
    std::string& accepted = script_->accepted_head;
    if (head_.text().empty() && !accepted.empty() && received.starts_with(accepted)) {
      received.remove_prefix(accepted.size());
    } else {
      if (!head_.gather(received)) return false;
      if (head_.text() != accepted) check_head();
      accepted = head_.text();
      head_.clear();
    }
    awaited_body_ = script_->body;
    return true;
  }

  void check_head() const {
    const std::string length = std::to_string(script_->body.size());
    head_.require(head_.has_status("200"), "status 200");
    head_.require(head_.field("Content-Length") == length, "a Content-Length of " + length);
    head_.require(!head_.field("Transfer-Encoding"), "no Transfer-Encoding");
    head_.require(head_.field("Content-Type").value_or("").starts_with("text/plain"), "text/plain");
    head_.require(head_.field("Date").has_value(), "a Date");
  }

  bool take_body(std::string_view& received) {
    const std::string_view piece = received.substr(0, awaited_body_->size());
    if (!awaited_body_->starts_with(piece)) throw std::runtime_error("the server sent a wrong body");
    received.remove_prefix(piece.size());
    awaited_body_->remove_prefix(piece.size());
    if (awaited_body_->empty()) awaited_body_.reset();
    return !awaited_body_;
  }

  std::shared_ptr<http_script> script_;
  response_head head_;
  std::optional<std::string_view> awaited_body_;  // None while a head is awaited.
};

}  // namespace

protocol repeated_request(std::string request, std::string body) {
  auto script = std::make_shared<http_script>(http_script{std::move(request), std::move(body)});
  return [script] { return std::make_unique<http_conversation>(script); };
}

}  // namespace bench
