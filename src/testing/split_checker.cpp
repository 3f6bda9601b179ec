#include <sluice/testing/split_checker.hpp>

#include <algorithm>
#include <optional>

#include <sluice/testing/embedded_channel.hpp>

#include "channel/channel_core.hpp"
#include "testing/embedded_loop.hpp"

namespace sluice::testing {
namespace {

using transcript = std::vector<std::string>;

struct planned_read {
  std::size_t size;
  bool ends_pause = false;

  /// How many more messages and errors come out before a pause begins.
  std::optional<unsigned> pause_after = {};
};

/// How a stream reaches the pipeline.
struct delivery {
  std::vector<planned_read> reads;  ///< They start again for as long as the stream lasts.
  bool ends_with_reset = false;
  bool may_end_in_pause = true;
};

/// Notes what comes out, and pauses reading when that is due.
class recording {
 public:
  void note(context& ctx, std::string result) {
    results.push_back(std::move(result));
    if (results.size() == pause_at_) pause_ = ctx.pause_reading();
  }

  void prepare_for(const planned_read& next, const channel& target) {
    if (next.ends_pause) end_pause();
    if (next.pause_after == 0U) pause_ = target.pause_reading();
    if (next.pause_after) pause_at_ = results.size() + *next.pause_after;
  }

  void end_pause() { pause_.release(); }

  transcript results;

 private:
  read_pause pause_;
  std::size_t pause_at_ = 0;
};

/// Takes what passes the last handler. So it moves behind any handler that is added later.
class recorder final : public reader<any_message> {
 public:
  explicit recorder(recording& notes) : notes_(&notes) {}

  void on_read(context& ctx, any_message any) override {
    if (!move_to_tail(ctx)) {
      if (const auto* frame = any.get_if<bytes>()) return notes_->note(ctx, frame->to_string());
      if (auto* text = any.get_if<std::string>()) return notes_->note(ctx, std::move(*text));
    }
    ctx.pass(std::move(any));
  }

  void on_read_complete(context& ctx) override { move_to_tail(ctx); }
  void on_input_closed(context& ctx) override { move_to_tail(ctx); }

  void on_error(context& ctx, const error& failure) override {
    if (move_to_tail(ctx)) return ctx.pass_error(failure);
    // A pipeline that ends the channel by itself hears of a reset only if a pause has held it up until then.
    if (failure == std::errc::connection_reset) return;
    const std::string leftover(failure.leftover());
    notes_->note(ctx, "error: " + failure.message() + (leftover.empty() ? "" : " [" + leftover + "]"));
  }

 private:
  /// Returns whether it has moved.
  bool move_to_tail(context& ctx) {
    detail::channel_core& core = detail::channel_core::of(ctx);
    if (core.handlers().live_after(&ctx) == nullptr || core.state() == channel_state::closed) return false;
    ctx.pipeline().add(*this).remove(ctx);
    return true;
  }

  recording* notes_;
};

decoded_stream feed(const pipeline_builder& build, std::string_view stream, const delivery& plan) {
  recording notes;
  std::string sent;
  {
    embedded_channel peer([&](pipeline& handlers) {
      build(handlers);
      handlers.add(recorder(notes));
    });
    // The second round is for a pause that was still to begin.
    const auto end_pauses = [&] {
      for (int round = 0; round < 2; ++round) {
        notes.end_pause();
        peer.run();
      }
    };
    for (std::size_t offset = 0, count = 0; offset < stream.size(); ++count) {
      const planned_read& next = plan.reads[count % plan.reads.size()];
      notes.prepare_for(next, peer.channel());
      peer.receive(stream.substr(offset, next.size));
      offset += next.size;
    }
    if (!plan.may_end_in_pause) end_pauses();
    plan.ends_with_reset ? peer.receive_reset() : peer.receive_fin();
    end_pauses();
    (void)peer.next_read<std::string>();  // Throws if a message of another type passed the recorder.
    sent = peer.sent();
  }
  return {.stream = std::string(stream), .results = std::move(notes.results), .sent = std::move(sent)};
}

decoded_stream feed_whole(const pipeline_builder& build, std::string_view stream, bool resets = false) {
  return feed(build, stream, {.reads = {{stream.size()}}, .ends_with_reset = resets});
}

/// `how` describes the plan.
void compare(const pipeline_builder& build, const decoded_stream& whole, const delivery& plan,
             const std::string& how) {
  const auto differs = [&](const std::string& what, const std::string& actual, const std::string& expected) {
    return error(errc::check_failed, "decode input " + how,
                 what + " is " + actual + ", but whole input gives " + expected);
  };
  const auto quoted = [](const transcript& results, auto at) {
    return at == results.end() ? "nothing" : "'" + *at + "'";
  };
  const decoded_stream split = feed(build, whole.stream, plan);
  const auto [expected, actual] = std::ranges::mismatch(whole.results, split.results);
  if (expected != whole.results.end() || actual != split.results.end()) {
    throw differs("result " + std::to_string(expected - whole.results.begin() + 1),
                  quoted(split.results, actual), quoted(whole.results, expected));
  }
  if (split.sent != whole.sent) throw differs("the output", "'" + split.sent + "'", "'" + whole.sent + "'");
}

/// Takes the plan from the back, so that a fuzzer's changes to the stream leave it as it is.
delivery take_plan(std::string_view& fuzz_input) {
  const auto take_byte = [&]() -> unsigned {
    if (fuzz_input.empty()) return 0;
    const auto last = static_cast<unsigned char>(fuzz_input.back());
    fuzz_input.remove_suffix(1);
    return last;
  };
  const unsigned head = take_byte();
  delivery plan{.reads = {}, .ends_with_reset = head / 8 % 4 == 3};
  while (plan.reads.size() <= head % 8) {
    // Five bits for a size of 1 to 24, or a power of two up to 4,096; one to end a pause; two to begin one.
    const unsigned choice = take_byte();
    const unsigned size = choice % 32;
    planned_read next{.size = size < 24 ? size + 1 : 32U << (size - 24), .ends_pause = (choice & 32) != 0};
    if (choice >= 64) next.pause_after = (choice / 64) - 1;
    plan.reads.push_back(next);
  }
  return plan;
}

std::string describe(const delivery& plan) {
  std::string text = "in repeated reads of ";
  for (const planned_read& each : plan.reads) {
    text += std::to_string(each.size) + (each.ends_pause ? " (resume)" : "");
    text += each.pause_after ? " (pause after " + std::to_string(*each.pause_after) + " results), " : ", ";
  }
  return text + (plan.ends_with_reset ? "then a reset" : "then FIN");
}

}  // namespace

transcript check_splits(const pipeline_builder& build, std::string_view input) {
  const auto one_loop_for_all = detail::embedded_loop::for_this_thread();
  const decoded_stream whole = feed_whole(build, input);
  for (std::size_t at = 1; at < input.size(); ++at) {
    compare(build, whole, {.reads = {{at}, {input.size()}}}, "split after byte " + std::to_string(at));
  }
  constexpr std::size_t largest_piece = 16;
  for (std::size_t size = 1; size <= largest_piece && size < input.size(); ++size) {
    compare(build, whole, {.reads = {{size}}}, "in pieces of " + std::to_string(size));
  }
  return whole.results;
}

decoded_stream fuzz_splits(const pipeline_builder& build, std::string_view fuzz_input) {
  const auto one_loop_for_all = detail::embedded_loop::for_this_thread();
  delivery plan = take_plan(fuzz_input);
  decoded_stream whole = feed_whole(build, fuzz_input);
  // Replies that a pause held up until after a reset could not be sent.
  plan.may_end_in_pause = !plan.ends_with_reset || whole.sent.empty();
  compare(build, plan.ends_with_reset ? feed_whole(build, fuzz_input, true) : whole, plan, describe(plan));
  return whole;
}

}  // namespace sluice::testing
