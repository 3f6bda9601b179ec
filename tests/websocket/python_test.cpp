// An echo on a real socket, against Python's `websockets` as its client and as its server.

#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "faults/child_process.hpp"
#include "support/test_server.hpp"
#include "websocket/extensions.hpp"
#include "websocket/on_each_poller.hpp"
#include "websocket/wired.hpp"

namespace sluice::test::python_test {
namespace {

using websocket::deflate_parameters;

constexpr const char* python = "/usr/bin/python3";

/// Its socket is standard input. The arguments are its side, and what ours says in Sec-WebSocket-Extensions.
constexpr const char* script = R"(
import random, socket, sys
from websockets.connection import Connection, Side
from websockets.extensions import permessage_deflate as deflate
from websockets.frames import Opcode
from websockets.headers import parse_extension

side = Side[sys.argv[1]]
wire = socket.socket(fileno=0)
link = Connection(side, max_size=None)
for _, terms in parse_extension(sys.argv[2]) if sys.argv[2] else []:
    if side is Side.CLIENT:
        link.extensions = [deflate.ClientPerMessageDeflateFactory().process_response_params(terms, [])]
    else:
        link.extensions = [deflate.ServerPerMessageDeflateFactory().process_request_params(terms, [])[1]]

def answer():
    wire.sendall(b"".join(link.data_to_send()))
    frames = []
    while not frames or not frames[-1].fin:
        data = wire.recv(1 << 16)
        assert data, "the stream has ended"
        link.receive_data(data)
        assert link.parser_exc is None, link.parser_exc
        frames += link.events_received()
    return frames[0].opcode, b"".join(frame.data for frame in frames)

for size in 0, 1, 125, 126, 1000, 1000, 65535, 65536:
    data = random.Random(size).randbytes(size)
    link.send_binary(data)
    assert answer() == (Opcode.BINARY, data)
    text = "".join(random.Random(size).choices("aκ€😀", k=size // 4)).encode()
    link.send_text(text[:size // 3], fin=False)
    link.send_continuation(text[size // 3:], fin=True)
    assert answer() == (Opcode.TEXT, text)
link.send_ping(b"there?")
assert answer() == (Opcode.PONG, b"there?")
link.send_close(4000, "done")
assert answer() == (Opcode.CLOSE, (4000).to_bytes(2, "big"))
assert wire.recv(1) == b""
)";

struct meeting {
  side ours;
  bool in_fragments;
  std::optional<deflate_parameters> deflate;
};

std::string our_header(const meeting& terms) {
  if (!terms.deflate) return {};
  if (terms.ours == side::client) return websocket::detail::offer_deflate(*terms.deflate);
  return websocket::detail::answer_extensions("permessage-deflate; client_max_window_bits", *terms.deflate)
      .value()
      ->header;
}

void meet(const loop_options& for_loops, const meeting& terms) {
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), 0);
  descriptor near(ends[0]);
  descriptor far(ends[1]);
  child_process peer([&] {
    dup2(far.get(), STDIN_FILENO);
    const char* const role = terms.ours == side::server ? "CLIENT" : "SERVER";
    execl(python, python, "-c", script, role, our_header(terms).c_str(), nullptr);
    FAIL() << python << " does not start";
  });
  far = {};

  loop_group loops(for_loops);
  const auto build = [&](pipeline& p) {
    add_echo(add_codec(p, terms.ours, {.read_fragments = terms.in_fragments}, terms.deflate));
  };
  const channel ours = value_of(server_bootstrap(loops).pipeline(build).adopt_connection(std::move(near)));
  EXPECT_TRUE(peer.exits_with_0());
  EXPECT_TRUE(outcome_of(ours.closed()));
}

class with_python : public on_each_poller<std::string> {
 protected:
  static side our_side() { return variant() == "server" ? side::server : side::client; }
};
INSTANTIATE_TEST_SUITE_P(as, with_python, with_each_poller("server", "client"), name_with_poller);

TEST_P(with_python, messages_pings_and_the_close_are_understood) {
  meet(one_loop(), {.ours = our_side(), .in_fragments = false, .deflate = std::nullopt});
}

TEST_P(with_python, compressed_fragments_are_understood) {
  meet(one_loop(), {.ours = our_side(), .in_fragments = true, .deflate = deflate_parameters()});
}

TEST_P(with_python, all_four_parameters_of_compression_are_understood) {
  meet(one_loop(),
       {.ours = our_side(), .in_fragments = false, .deflate = deflate_parameters{true, true, 9, 10}});
}

}  // namespace
}  // namespace sluice::test::python_test
