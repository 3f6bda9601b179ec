#include "load/http.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "load/response_head.hpp"

namespace bench {
namespace {

/// What all connections share.
struct response_checks {
  expected_response expected;
  std::string accepted_head = {};  // The last that passed.
  bool is_chunked = false;         // By that head.
};

class http_conversation final : public conversation {
 public:
  http_conversation(std::unique_ptr<conversation> bodies, std::shared_ptr<response_checks> checks)
      : bodies_(std::move(bodies)), checks_(std::move(checks)) {}

  std::string_view next_requests(std::size_t count) override { return bodies_->next_requests(count); }

  std::size_t check_replies(std::string_view received) override {
    while (!received.empty()) {
      switch (awaited_) {
        case part::head: take_head(received); break;
        case part::body:
        case part::chunk: take_content(received); break;
        default: take_line(received);
      }
    }
    return std::exchange(responses_, 0);
  }

 private:
  enum class part { head, body, chunk_size, chunk, chunk_end, last_line };

  // A server's heads change only with the Date, so nearly all are checked by one comparison.
  void take_head(std::string_view& received) {
    std::string& accepted = checks_->accepted_head;
    if (head_.text().empty() && !accepted.empty() && received.starts_with(accepted)) {
      received.remove_prefix(accepted.size());
    } else {
      if (!head_.gather(received)) return;
      if (head_.text() != accepted) check_head();
      accepted = head_.text();
      head_.clear();
    }
    left_in_part_ = left_in_body_ = checks_->expected.body_size;
    awaited_ = checks_->is_chunked ? part::chunk_size : part::body;
  }

  void check_head() const {
    const expected_response& expected = checks_->expected;
    const std::string length = std::to_string(expected.body_size);
    checks_->is_chunked = expected.may_be_chunked && head_.field("Transfer-Encoding") == "chunked";
    if (!checks_->is_chunked) {
      head_.require(head_.field("Content-Length") == length, "a Content-Length of " + length);
      head_.require(!head_.field("Transfer-Encoding"), "no Transfer-Encoding");
    }
    head_.require(head_.has_status("200"), "status 200");
    head_.require(head_.field("Content-Type").value_or("").starts_with(expected.content_type),
                  expected.content_type);
    head_.require(head_.field("Date").has_value(), "a Date");
  }

  void take_content(std::string_view& received) {
    const std::string_view piece = received.substr(0, left_in_part_);
    bodies_->check_replies(piece);
    received.remove_prefix(piece.size());
    left_in_body_ -= piece.size();
    left_in_part_ -= piece.size();
    if (left_in_part_ > 0) return;
    if (awaited_ == part::body) return finish();
    awaited_ = part::chunk_end;
  }

  void take_line(std::string_view& received) {
    const std::size_t size = std::min(received.find('\n'), received.size() - 1) + 1;
    line_ += received.substr(0, size);
    received.remove_prefix(size);
    if (!line_.ends_with("\r\n")) return;

    const std::string line = std::exchange(line_, {});
    if (awaited_ == part::chunk_size) {
      left_in_part_ = std::stoul(line, nullptr, 16);
      if (left_in_part_ > left_in_body_) throw std::runtime_error("the server sent too long a body");
      awaited_ = left_in_part_ > 0 ? part::chunk : part::last_line;
    } else if (line != "\r\n") {
      throw std::runtime_error("the server sent a malformed chunk");
    } else if (awaited_ == part::chunk_end) {
      awaited_ = part::chunk_size;
    } else {
      finish();
    }
  }

  void finish() {
    if (left_in_body_ > 0) throw std::runtime_error("the server cut a body short");
    awaited_ = part::head;
    ++responses_;
  }

  std::unique_ptr<conversation> bodies_;
  std::shared_ptr<response_checks> checks_;
  part awaited_ = part::head;
  response_head head_;
  std::string line_;
  std::size_t left_in_part_ = 0;
  std::size_t left_in_body_ = 0;
  std::size_t responses_ = 0;
};

}  // namespace

protocol in_responses(protocol bodies, expected_response expected) {
  auto checks = std::make_shared<response_checks>(response_checks{std::move(expected)});
  return
      [bodies = std::move(bodies), checks] { return std::make_unique<http_conversation>(bodies(), checks); };
}

}  // namespace bench
