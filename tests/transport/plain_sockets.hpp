#pragma once

// What the tests of datagrams, unix sockets and adoption have in common.

#include <gmock/gmock.h>
#include <sys/socket.h>

#include <array>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/bootstrap/datagram_bootstrap.hpp>

#include "support/scratch_folder.hpp"
#include "support/test_server.hpp"

namespace sluice::test {

/// A blocking socket of any kind. A call throws if it fails or runs out of patience.
class plain_socket {
 public:
  struct packet {
    std::string data;
    address sender;
    std::vector<descriptor> descriptors;
  };

  plain_socket(address::family family, int type);
  explicit plain_socket(descriptor open);

  static plain_socket bound(const address& where, int type = SOCK_DGRAM);
  static plain_socket connected(const address& remote, int type = SOCK_DGRAM);

  void connect(const address& remote);
  void set(int level, int name, int value);
  void send(std::string_view data, const address& to = {}, const std::vector<int>& passed = {});
  packet receive();

  address local_address() const;
  int number() const noexcept { return socket_.get(); }
  descriptor release() noexcept { return std::move(socket_); }

 private:
  descriptor socket_;
};

inline address at(std::string_view text) { return address::parse(text).value(); }
inline address at(std::string_view host, int port) { return address::parse(host, port).value(); }

std::array<descriptor, 2> socket_pair(int type);

/// The end to read, and the end to write.
std::array<descriptor, 2> make_pipe();

/// A pipe's reading end, with `text` in it and no writer.
descriptor pipe_holding(std::string_view text);

/// Returns when the last writer has closed the pipe.
std::string read_pipe(const descriptor& end);

/// An abstract name that nobody else has.
address unused_abstract_name();

/// While it exists, this thread, and the threads and programs that it starts, have a network of their own.
class private_network {
 public:
  /// `setup` is a shell command that is run there, once loopback is up.
  explicit private_network(const std::string& setup);
  private_network(const private_network&) = delete;
  private_network& operator=(const private_network&) = delete;
  ~private_network();

  /// False without the right to make one, or if the setup has failed.
  explicit operator bool() const noexcept { return is_ready_; }

 private:
  descriptor original_;
  bool is_ready_ = false;
};

/// Takes a channel's errors, so that none goes further.
struct error_catcher : handler {
  explicit error_catcher(mailbox<error>& into) : caught(&into) {}
  void on_error(context& /*ctx*/, const error& failure) override { caught->put(failure); }

  mailbox<error>* caught;
};

void echo_datagrams(pipeline& handlers);

/// The base of the suites that have datagram channels. What those read, and their errors, come here.
class with_datagrams : public both_pollers {
 protected:
  void TearDown() override { loops_.reset(); }

  /// They start on first use, and so in the network that the thread has then.
  loop_group& loops();

  /// Without a pipeline, it puts what it reads in `received`.
  datagram_bootstrap bootstrap(const datagram_options& options = {}, const pipeline_builder& build = {});

  mailbox<datagram> received;
  mailbox<error> errors;

 private:
  std::optional<loop_group> loops_;
};

inline datagram datagram_of(std::string_view text, const address& peer) {
  return {.data = bytes::copy_of(text), .peer = peer};
}

MATCHER_P(says, text, "") { return arg.message().contains(text); }

}  // namespace sluice::test
