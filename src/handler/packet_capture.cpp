#include <sluice/handler/packet_capture.hpp>

#include <csignal>

#include "handler/capture_file.hpp"

namespace sluice {
namespace {

using detail::capture_file;
using kind = detail::tcp_transfer::kind;

/// A TCP connection that could have carried what a channel read and wrote.
class made_up_connection {
 public:
  enum side : std::uint8_t { ours, theirs };

  made_up_connection(std::shared_ptr<capture_file> file, side client)
      : file_(std::move(file)), client_(client) {}

  /// Does nothing the second time.
  void open(const channel& real) {
    if (std::exchange(is_open_, true)) return;
    ends_[ours].where = real.local_address();
    ends_[theirs].where = real.remote_address();
    const address& own = ends_[ours].where;
    if (!own.is_ip() || own.kind() != ends_[theirs].where.kind()) invent_addresses(real.id());
    // Other first numbers tell a connection from an earlier one between the same ports.
    for (end& each : ends_) each.next = static_cast<std::uint32_t>(real.id() * 0x9e3779b1);
    ++ends_[other(client_)].next;
    say(client_, kind::syn, 1);
  }

  void send(side from, const chain& data) {
    chain kept;
    for (std::size_t index = 0; index < data.part_count(); ++index) {
      bytes part = data.part(index).share();
      part.shrink_to_fit();
      kept.append(std::move(part));
    }
    if (!data.empty()) say(from, kind::data, data.size(), std::move(kept));
  }

  void finish(side from) {
    if (!std::exchange(ends_[from].has_finished, true)) say(from, kind::fin, 1);
  }

  void close(const result<void>& outcome) {
    if (outcome) {
      finish(ours);
      return finish(theirs);
    }
    const error& cause = outcome.error();
    say(cause == std::errc::connection_reset || cause == std::errc::broken_pipe ? theirs : ours, kind::reset,
        0);
  }

 private:
  struct end {
    address where;
    std::uint32_t next = 0;
    bool has_finished = false;
  };

  static side other(side one) { return one == ours ? theirs : ours; }

  /// From the range that is reserved for documentation.
  void invent_addresses(std::uint64_t id) {
    using ipv4 = std::array<std::uint8_t, 4>;
    constexpr std::uint16_t first_port = 49152;
    ends_[other(client_)].where = address(ipv4{192, 0, 2, 1}, first_port);
    ends_[client_].where = address(ipv4{192, 0, 2, 2}, static_cast<std::uint16_t>(first_port | id));
  }

  void say(side from, kind what, std::size_t length, chain data = {}) {
    const end& to = ends_[other(from)];
    file_->record({.what = what,
                   .from = ends_[from].where,
                   .to = to.where,
                   .sequence = ends_[from].next,
                   .acknowledged = to.next,
                   .data = std::move(data)});
    ends_[from].next += static_cast<std::uint32_t>(length);
  }

  std::shared_ptr<capture_file> file_;
  side client_;
  bool is_open_ = false;
  std::array<end, 2> ends_{};
};

class capture_tap final : public reader<bytes>, public writer<chain> {
 public:
  explicit capture_tap(made_up_connection connection) : connection_(std::move(connection)) {}

  void on_active(context& ctx) override { opened(ctx); }

  void on_read(context& ctx, bytes data) override {
    opened(ctx).send(made_up_connection::theirs, data.share());
    ctx.pass(std::move(data));
  }

  void on_write(context& ctx, chain data) override {
    opened(ctx).send(made_up_connection::ours, data);
    ctx.write(std::move(data));
  }

  void on_input_closed(context& ctx) override { opened(ctx).finish(made_up_connection::theirs); }
  void on_output_closing(context& ctx) override { opened(ctx).finish(made_up_connection::ours); }

  void on_inactive(context& ctx) override {
    // Only `closed()` knows how it ended, and that completes after the handlers are gone.
    ctx.channel().closed().on_complete(
        [ending = opened(ctx)](const result<void>& outcome) mutable { ending.close(outcome); });
  }

 private:
  /// As late as can be, because a PROXY header changes the channel's addresses.
  made_up_connection& opened(const context& ctx) {
    connection_.open(ctx.channel());
    return connection_;
  }

  made_up_connection connection_;
};

/// The file may be a pipe to a viewer, whose exit must not end the process.
void block_sigpipe(executor& /*writer*/) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace

packet_capture::packet_capture(const std::string& path, const capture_options& options)
    : thread_({.name = "capture", .on_thread_start = block_sigpipe}),
      file_(std::make_shared<capture_file>(path, options.max_backlog, thread_.next())) {}

packet_capture::~packet_capture() {
  file_->stop();
  thread_.shutdown().wait();
}

std::unique_ptr<handler> packet_capture::server_side() const {
  return std::make_unique<capture_tap>(made_up_connection(file_, made_up_connection::theirs));
}

std::unique_ptr<handler> packet_capture::client_side() const {
  return std::make_unique<capture_tap>(made_up_connection(file_, made_up_connection::ours));
}

future<void> packet_capture::flush() const {
  return thread_[0].submit([file = file_] { file->flush(); });
}

}  // namespace sluice
