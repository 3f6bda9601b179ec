#include <sluice/handler/by_prefix.hpp>

#include <algorithm>

#include <sluice/base/require.hpp>

namespace sluice {
namespace {

constexpr std::string_view choosing = "choose a pipeline";

by_prefix::chooser longest_match_of(std::vector<by_prefix::choice> choices, std::size_t max_length) {
  for (const by_prefix::choice& each : choices) {
    if (!each.build || each.prefix.size() > max_length) {
      throw error(std::errc::invalid_argument, choosing, "a prefix has no builder, or is over max_length");
    }
  }
  std::ranges::sort(choices, std::greater(), [](const auto& each) { return each.prefix.size(); });
  return [choices = std::move(choices)](std::string_view first_bytes, bool is_last) -> pipeline_builder {
    bool was_cut_short = false;
    for (const by_prefix::choice& each : choices) {
      // NOLINTNEXTLINE(modernize-return-braced-init-list): GCC wants the type named.
      if (first_bytes.starts_with(each.prefix)) return pipeline_builder(std::cref(each.build));
      was_cut_short |= each.prefix.starts_with(first_bytes);
      if (was_cut_short && !is_last) break;
    }
    if (!was_cut_short) throw error(errc::malformed, choosing, "the first bytes are of no known protocol");
    return {};
  };
}

}  // namespace

struct by_prefix::terms {
  chooser choose;
  prefix_options options;
};

by_prefix::by_prefix(std::vector<choice> choices, const prefix_options& options)
    : by_prefix(longest_match_of(std::move(choices), options.max_length), options) {}

by_prefix::by_prefix(chooser choose, const prefix_options& options)
    : terms_(std::make_shared<const terms>(terms{.choose = std::move(choose), .options = options})) {
  checked_timeout(options.timeout, "timeout", choosing);
}

pipeline_builder by_prefix::builder() const {
  return [model = *this](pipeline& handlers) { handlers.add(model); };
}

void by_prefix::on_active(context& ctx) {
  ctx.schedule(terms_->options.timeout, [this, &ctx] { time_out(ctx); });
}

void by_prefix::on_read(context& ctx, bytes input) {
  if (input.empty()) return;
  first_bytes_.append(std::move(input));
  input = std::move(first_bytes_);
  first_bytes_ = std::move(input);
  const bool is_full = first_bytes_.size() >= terms_->options.max_length;
  if (bytes first = try_to_choose(ctx, is_full ? errc::too_long : std::error_code()); !first.empty())
    ctx.pass(std::move(first));
  first_bytes_.shrink_to_fit();
}

void by_prefix::on_input_closed(context& ctx) {
  if (first_bytes_.empty()) return;
  if (bytes first = try_to_choose(ctx, errc::truncated); !first.empty()) {
    ctx.pass(std::move(first));
    ctx.end_input();  // This completes the batch.
  }
}

void by_prefix::time_out(context& ctx) {
  if (!ctx.channel().is_open()) return;
  if (!ctx.may_deliver()) return on_active(ctx);  // Our own pause is not the peer's silence.
  ctx.unread(try_to_choose(ctx, std::make_error_code(std::errc::timed_out)));
}

/// Returns the input if it has chosen and left. `if_last` is the error for no choice, where none may wait.
bytes by_prefix::try_to_choose(context& ctx, std::error_code if_last) {
  bytes first = std::move(first_bytes_);
  try {
    const bool is_last = static_cast<bool>(if_last);
    if (const auto build = terms_->choose(first.view().substr(0, terms_->options.max_length), is_last)) {
      build(ctx.pipeline());
      ctx.pipeline().remove(ctx);
      return first;
    }
    if (is_last) throw error(if_last, choosing);
    first_bytes_ = std::move(first);
  } catch (...) {
    const error failure = error::from_current_exception(choosing);
    ctx.pass_error(failure);
    if (ctx.channel().is_open()) ctx.fail(failure);
  }
  return {};
}

}  // namespace sluice
