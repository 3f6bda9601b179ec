// Two descriptors, one for each direction, as a connection.

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <sluice/transport/adoption.hpp>

#include "base/sigpipe.hpp"
#include "base/socket_calls.hpp"
#include "loop/gathered_send.hpp"
#include "transport/adoption/adopted.hpp"
#include "transport/sockets/polled_driver.hpp"

namespace sluice {
namespace detail {
namespace {

/// If a standard stream were closed, the next socket would get its number, and its peer whatever is printed.
/// So the stream moves to another number, and /dev/null takes its place.
void move_off_standard_number(descriptor& end, const std::string& doing) {
  if (!end || end.get() > STDERR_FILENO) return;
  descriptor moved(value_or_throw(system_call(fcntl, end.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1), doing));
  const descriptor stand_in(
      value_or_throw(system_call(open, "/dev/null", O_RDWR | O_CLOEXEC), doing + ": open /dev/null"));
  value_or_throw(system_call(dup2, stand_in.get(), end.get()), doing);
  (void)end.release();
  end = std::move(moved);
}

/// Returns whether it was non-blocking already.
bool check_pipe(const descriptor& end, int wrong_access, const std::string& doing) {
  struct stat status{};
  value_or_throw(system_call(fstat, end.get(), &status), doing);
  const bool is_stream = sockets().get_option(end.get(), SOL_SOCKET, SO_TYPE) == SOCK_STREAM;
  if (!S_ISFIFO(status.st_mode) && !is_stream && isatty(end.get()) == 0)
    throw error(std::errc::invalid_argument, doing, "it is no pipe, stream socket or terminal");
  const int flags = value_or_throw(system_call(fcntl, end.get(), F_GETFL), doing);
  if ((flags & O_ACCMODE) == wrong_access)
    throw error(std::errc::invalid_argument, doing, "it is open only for the other direction");
  return (flags & O_NONBLOCK) != 0;
}

class two_pipes final : public polled_driver {
 public:
  two_pipes(descriptor input, descriptor output, bool input_blocked, bool output_blocked)
      : polled_driver({}, std::move(input), std::move(output)),
        input_blocked_(input_blocked),
        output_blocked_(output_blocked) {}

  // One that no bootstrap has taken is never closed.
  ~two_pipes() override { restore_both(); }

  std::size_t send(const chain& data) override {
    gathered_send parts;
    const msghdr& described = *parts.describe(data);
    return settle_send(send_without_sigpipe(data.size(), [&] {
      return system_call(writev, output_number(), described.msg_iov, static_cast<int>(described.msg_iovlen));
    }));
  }

  void send_fin() noexcept override {
    sockets().send_fin(output_number());  // If it is a socket, the input may be the same one.
    restore_output();
    close_output();
    // The two may share their flags, as on a terminal.
    (void)set_blocking(input_number(), false);
  }

  // The output may be a TCP socket, as under inetd. These calls do nothing on a pipe.

  std::size_t unacknowledged() const noexcept override {
    return sockets().local_address(output_number()).is_ip() ? sockets().unacknowledged(output_number()) : 0;
  }

  void close(bool with_reset) noexcept override {
    // Closing alone sends no FIN while standard error is the same socket.
    with_reset ? sockets().reset_on_close(output_number()) : sockets().send_fin(output_number());
    restore_both();
    polled_driver::close(with_reset);
  }

  int descriptor_number() const noexcept override { return -1; }

 private:
  /// A shell, or the next program, does not expect its standard streams to be non-blocking.
  void restore_output() const noexcept {
    if (output_blocked_) (void)set_blocking(output_number(), true);
  }

  void restore_both() const noexcept {
    restore_output();
    if (input_blocked_) (void)set_blocking(input_number(), true);
  }

  /// A terminal gives a line at a time, so a short read proves nothing.
  bool on_readable() override {
    buffer room(turn_share);
    const auto count = system_call(read, input_number(), room.prepare(0).data(), turn_share);
    if (!count) return deliver({}, std::unexpected(count.error()));
    deliver(std::move(room), static_cast<std::size_t>(*count));
    return *count != 0;
  }

  bool input_blocked_;
  bool output_blocked_;
};

}  // namespace
}  // namespace detail

std::unique_ptr<channel_driver> pipe_driver(descriptor input, descriptor output) {
  if (input && input.get() == output.get()) {
    (void)output.release();
    throw error(std::errc::invalid_argument, detail::adopting(input), "it was given twice; duplicate it");
  }
  const std::string adopting_input = detail::adopting(input);
  const std::string adopting_output = detail::adopting(output);
  detail::refuse_in_simulation(adopting_input, "real descriptors");
  detail::move_off_standard_number(input, adopting_input);
  detail::move_off_standard_number(output, adopting_output);
  const bool input_blocked = !detail::check_pipe(input, O_WRONLY, adopting_input);
  const bool output_blocked = !detail::check_pipe(output, O_RDONLY, adopting_output);
  detail::make_ours(input);
  detail::make_ours(output);
  return std::make_unique<detail::two_pipes>(std::move(input), std::move(output), input_blocked,
                                             output_blocked);
}

}  // namespace sluice
