#pragma once

#include <cstddef>
#include <string_view>

#include <sluice/base/log.hpp>
#include <sluice/channel/handler.hpp>

namespace sluice {

/// At which level an `event_logger` logs, and how much.
struct event_logger_options {
  log_level level = log_level::info;

  /// How many bytes of a message are dumped. With 0, only its size is logged.
  std::size_t max_dump = 1024;
};

/// Logs all that passes its place in the pipeline, and changes nothing.
///
/// Bytes and strings are dumped, 256 bytes to a line, and other messages are named by their type. Each line
/// of a dump says which part it holds, so a gap shows if `log_options::lines_per_second` drops a line.
class event_logger final : public reader<any_message>,
                           public writer<any_message>,
                           public observer<any_message> {
 public:
  explicit event_logger(const event_logger_options& options = {}) noexcept : options_(options) {}

  void on_read(context& ctx, any_message message) override;
  void on_write(context& ctx, any_message message) override;
  void on_event(context& ctx, const any_message& event) override;
  void on_error(context& ctx, const error& failure) override;
  void on_writability_changed(context& ctx) override;

  void on_added(context& ctx) override { note(ctx, "added"); }
  void on_active(context& ctx) override { note(ctx, "active"); }
  void on_read_complete(context& ctx) override { note(ctx, "read complete"); }
  void on_input_closed(context& ctx) override { note(ctx, "input closed"); }
  void on_shutdown(context& ctx) override { note(ctx, "shutdown"); }
  void on_flush(context& ctx) override { note(ctx, "flush"); }
  void on_output_closing(context& ctx) override { note(ctx, "close"); }
  void on_inactive(context& ctx) override { note(ctx, "inactive"); }
  void on_removed(context& ctx) override { note(ctx, "removed"); }

 private:
  void note(const context& ctx, std::string_view text) const;
  void describe(const context& ctx, const std::string& verb, const any_message& message) const;
  void dump(const context& ctx, const std::string& verb, std::string_view start, std::size_t size) const;

  event_logger_options options_;
};

}  // namespace sluice
