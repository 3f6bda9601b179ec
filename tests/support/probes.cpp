#include "support/probes.hpp"

namespace sluice::test {
namespace {

void play(const std::vector<std::pair<std::string, action>>& script, context& ctx, std::string_view note) {
  for (const auto& [cue, then] : script) {
    if (note.starts_with(cue)) then(ctx);
  }
}

}  // namespace

journal only(const journal& all, std::string_view text) {
  journal kept = all;
  std::erase_if(kept, [&](const std::string& entry) { return !entry.contains(text); });
  return kept;
}

probe&& probe::on(std::string call, action then) && {
  script_.emplace_back(std::move(call), std::move(then));
  return std::move(*this);
}

void probe::on_writability_changed(context& ctx) {
  note(ctx, ctx.is_writable() ? "now writable" : "now unwritable");
}

void probe::on_read(context& ctx, bytes input) {
  note(ctx, "read " + input.to_string());
  ctx.pass(std::move(input));
}

void probe::on_write(context& ctx, chain output) {
  note(ctx, "write " + output.to_string());
  ctx.write(std::move(output));
}

void probe::on_error(context& ctx, const error& failure) {
  note(ctx, "error " + failure.message());
  ctx.pass_error(failure);
}

void probe::note(context& ctx, const std::string& call) {
  calls_->push_back(ctx.name().empty() ? call : std::string(ctx.name()) + " " + call);
  play(script_, ctx, call);
}

collector&& collector::on(std::string text, action then) && {
  script_.emplace_back(std::move(text), std::move(then));
  return std::move(*this);
}

void collector::note(context& ctx, const std::string& text) {
  seen_->push_back(text);
  play(script_, ctx, text);
}

void cork::on_write(context& ctx, chain output) {
  held_.append(std::move(output));
  ctx.set_held_bytes(held_.size());
}

void cork::on_flush(context& ctx) {
  ctx.set_held_bytes(0);
  if (!held_.empty()) ctx.write(std::exchange(held_, {}));
}

std::error_code code_of(const std::optional<error>& failure) {
  return failure ? failure->code() : std::error_code();
}

std::error_code code_of(const future<void>& done) {
  if (!done.is_done()) return std::make_error_code(std::errc::operation_in_progress);
  return done.wait() ? std::error_code() : done.wait().error().code();
}

std::error_code code_thrown_by(const std::function<void()>& call) {
  try {
    call();
  } catch (const error& failure) {
    return failure.code();
  }
  return {};
}

}  // namespace sluice::test
