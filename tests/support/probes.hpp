#pragma once

// Handlers that note what reaches them, for tests on an embedded channel.

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include <sluice/testing/embedded_channel.hpp>

namespace sluice::test {

using journal = std::vector<std::string>;
using action = std::function<void(context&)>;

/// The entries that contain `text`.
journal only(const journal& all, std::string_view text);

/// Notes every call, as in "a read hello", and hands everything on. Its events are strings.
class probe final : public reader<bytes>, public writer<chain>, public observer<std::string> {
 public:
  explicit probe(journal& calls) : calls_(&calls) {}

  /// Runs `then` in each call whose note, without the handler's name, starts with `call`.
  probe&& on(std::string call, action then) &&;

  void on_added(context& ctx) override { note(ctx, "added"); }
  void on_active(context& ctx) override { note(ctx, "active"); }
  void on_read_complete(context& ctx) override { note(ctx, "complete"); }
  void on_input_closed(context& ctx) override { note(ctx, "input_closed"); }
  void on_inactive(context& ctx) override { note(ctx, "inactive"); }
  void on_removed(context& ctx) override { note(ctx, "removed"); }
  void on_flush(context& ctx) override { note(ctx, "flush"); }
  void on_output_closing(context& ctx) override { note(ctx, "close"); }
  void on_event(context& ctx, const std::string& event) override { note(ctx, "event " + event); }
  void on_writability_changed(context& ctx) override;
  void on_read(context& ctx, bytes input) override;
  void on_write(context& ctx, chain output) override;
  void on_error(context& ctx, const error& failure) override;

 private:
  void note(context& ctx, const std::string& call);

  journal* calls_;
  std::vector<std::pair<std::string, action>> script_;
};

/// A last handler. It notes each message as it is, each error as "error: <message>", and "FIN".
class collector final : public reader<bytes, std::string> {
 public:
  explicit collector(journal& seen) : seen_(&seen) {}

  /// Runs `then` after each note that starts with `text`.
  collector&& on(std::string text, action then) &&;

  void on_read(context& ctx, bytes input) override { note(ctx, input.to_string()); }
  void on_read(context& ctx, std::string text) override { note(ctx, text); }
  void on_input_closed(context& ctx) override { note(ctx, "FIN"); }
  void on_error(context& ctx, const error& failure) override { note(ctx, "error: " + failure.message()); }

 private:
  void note(context& ctx, const std::string& text);

  journal* seen_;
  std::vector<std::pair<std::string, action>> script_;
};

/// Holds writes back until it is flushed, and declares how much that is.
class cork final : public writer<chain> {
 public:
  void on_write(context& ctx, chain output) override;
  void on_flush(context& ctx) override;

 private:
  chain held_;
};

inline void no_handlers(pipeline& /*handlers*/) {}

// Each of these gives an empty code if there is no error.

std::error_code code_of(const std::optional<error>& failure);
std::error_code code_of(const future<void>& done);
std::error_code code_thrown_by(const std::function<void()>& call);

}  // namespace sluice::test
