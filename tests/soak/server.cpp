#include "soak/server.hpp"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>

#include <sluice/sluice.hpp>

#include "base/system_call.hpp"
#include "soak/protocol.hpp"

namespace sluice::soak {
namespace {

using detail::system_call;
using detail::value_or_throw;

struct frame_repeater : reader<bytes> {
  void on_read(context& ctx, bytes frame) override {
    const bool is_last = frame.view() == goodbye;
    ctx.write(std::move(frame));
    if (is_last) ctx.close();
  }

  void on_error(context& ctx, const error& failure) override {
    failure == errc::too_long ? ctx.write(too_long_reply) : ctx.pass_error(failure);
  }
};

task<> repeat_frames(message_stream<bytes>& client) {
  for (bool is_last = false; !is_last;) {
    std::optional<bytes> reply;
    try {
      reply = co_await client.read();
    } catch (const error& failure) {
      if (failure != errc::too_long) throw;
      reply = bytes::copy_of(too_long_reply);
    }
    if (!reply) break;
    is_last = reply->view() == goodbye;
    co_await client.write(std::move(*reply));
  }
}

address listen_on(loop_group& loops, const std::string& host, const pipeline_builder& add_last_handler) {
  return server_bootstrap(loops)
      .pipeline([add_last_handler](pipeline& p) {
        add_last_handler(p.add(length_field_codec({.max_length = longest_body})));
      })
      .socket({.send_buffer = 64 * 1024})  // So that a large reply waits in the channel, not in the kernel.
      .bind(host, 0)
      .get()
      .local_address();
}

/// Sends its addresses down the lifeline, and serves until the other end of that closes.
void serve(const descriptor& lifeline) {
  worker workers;
  loop_group first({.threads = 1, .poller = poller_kind::epoll});
  loop_group second(1);
  const std::array<pipeline_builder, 3> kinds{[](pipeline& p) { p.add(frame_repeater()); },
                                              [&](pipeline& p) { p.add(offload(workers, frame_repeater())); },
                                              [](pipeline& p) { p.add(coroutine(repeat_frames)); }};

  server_addresses addresses;
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    addresses[i] = listen_on(i < kinds.size() ? first : second, "127.0.0.1" + std::to_string(i),
                             kinds[i % kinds.size()]);
  }
  std::cout << "The server has one loop on " << to_string(first.poller()) << ", one on "
            << to_string(second.poller()) << ", and a worker.\n";
  value_or_throw(system_call(write, lifeline.get(), &addresses, sizeof addresses), "send the addresses");
  char nothing = 0;
  (void)system_call(read, lifeline.get(), &nothing, sizeof nothing);
}

[[noreturn]] void be_the_server(const descriptor& lifeline) {
  static constinit std::atomic<bool> has_complained = false;
  configure_log({.level = log_level::warning, .sink = [](const log_line& line) {
                   has_complained = true;
                   std::cout << "The server logs: " << line.text << '\n';
                 }});
  serve(lifeline);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the loops have ended, and `_exit` would skip LeakSanitizer.
  std::exit(has_complained ? EXIT_FAILURE : EXIT_SUCCESS);
}

std::filesystem::path proc_folder(pid_t process) { return "/proc/" + std::to_string(process); }

}  // namespace

server_process::server_process() {
  std::array<int, 2> ends{};
  value_or_throw(system_call(socketpair, AF_UNIX, SOCK_SEQPACKET, 0, ends.data()), "make a socket pair");
  lifeline_ = descriptor(ends[0]);
  {
    const descriptor servers_end(ends[1]);
    id_ = value_or_throw(system_call(fork), "start the server");
    if (id_ == 0) {
      lifeline_ = {};
      be_the_server(servers_end);
    }
  }
  if (system_call(read, lifeline_.get(), &addresses_, sizeof addresses_) != ssize_t{sizeof addresses_}) {
    throw std::runtime_error("the server did not start");
  }
}

double server_process::resident_mebibytes() const {
  double all_pages = 0;
  double resident_pages = 0;
  std::ifstream(proc_folder(id_) / "statm") >> all_pages >> resident_pages;
  if (resident_pages == 0) throw std::runtime_error("the server has ended");
  return resident_pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / (1 << 20);
}

std::size_t server_process::descriptors() const {
  return static_cast<std::size_t>(
      std::ranges::distance(std::filesystem::directory_iterator(proc_folder(id_) / "fd")));
}

bool server_process::stop() {
  lifeline_ = {};
  int status = 0;
  value_or_throw(system_call(waitpid, id_, &status, 0), "wait for the server");
  return status == 0;
}

}  // namespace sluice::soak
