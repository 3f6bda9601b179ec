#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include <sluice/codec/fixed_length_decoder.hpp>
#include <sluice/codec/line_codec.hpp>

#include "support/probes.hpp"

namespace sluice::test::random_edits_test {
namespace {

using testing::embedded_channel;

/// Edits a pipeline and pauses it at random, from inside reads and between them. Every handler that it adds
/// passes on all the bytes that it gets, so the stream must come out unchanged.
class random_session {
 public:
  explicit random_session(unsigned seed) : random_(seed) {}

  void run() {
    while (input_.size() < 400) {
      std::string piece(1 + below(30), '\0');
      for (char& each : piece) each = below(6) == 0 ? '\n' : static_cast<char>('a' + below(26));
      input_ += piece;
      peer_.receive(piece);
      for (std::size_t steps = below(3); steps > 0; --steps) meddle();
    }
    is_meddling_ = false;
    while (!names_.empty()) peer_.pipeline().remove(take_name());
    peer_.receive_fin();
    pauses_.clear();
    peer_.run();
    EXPECT_EQ(output_, input_);
    EXPECT_EQ(code_of(peer_.channel().closed()), std::error_code());
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }

  std::string take_name() {
    std::swap(names_[below(names_.size())], names_.back());
    std::string name = std::move(names_.back());
    names_.pop_back();
    return name;
  }

  std::shared_ptr<handler> new_handler() {
    struct halver final : reader<bytes> {
      void on_read(context& ctx, bytes input) override {
        bytes second = input.slice(input.size() / 2);
        ctx.pass(input.take(input.size() / 2));
        ctx.may_deliver() ? ctx.pass(std::move(second)) : ctx.unread(std::move(second));
      }
    };
    switch (below(3)) {
      case 0: return std::make_shared<line_decoder>(line_options{.keep_ending = true});
      case 1: return std::make_shared<fixed_length_decoder>(1 + below(9));
      default: return std::make_shared<halver>();
    }
  }

  void meddle() {
    pipeline& p = peer_.pipeline();
    const std::string name = std::to_string(++names_given_);
    switch (below(names_.empty() ? 5 : 9)) {
      case 0: return pauses_.push_back(peer_.channel().pause_reading());
      case 1:
      case 2: return pauses_.clear();
      case 3: p.add_first(name, new_handler()); break;
      case 4: p.add_before("sink", name, new_handler()); break;
      case 5: p.add_after(names_[below(names_.size())], name, new_handler()); break;
      case 6: p.replace(take_name(), name, new_handler()); break;
      default: p.remove(take_name()); return;
    }
    names_.push_back(name);
  }

  void take(const bytes& piece) {
    output_ += piece.view();
    if (is_meddling_ && below(4) == 0) meddle();
  }

  std::mt19937 random_;
  std::string input_;
  std::string output_;
  std::vector<std::string> names_;
  unsigned names_given_ = 0;
  bool is_meddling_ = true;
  std::vector<read_pause> pauses_;
  embedded_channel peer_{
      [this](pipeline& p) { p.add("sink", [this](context&, bytes piece) { take(piece); }); }};
};

TEST(random_edits, bytes_arrive_once_and_in_order_through_edits_pauses_and_splits) {
  for (unsigned seed = 1; seed <= 200 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    random_session(seed).run();
  }
}

}  // namespace
}  // namespace sluice::test::random_edits_test
