// `accept` and `connect` on real sockets: against plain bytes, each other and Python's `websockets`.

#include "websocket/opening.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "faults/child_process.hpp"
#include "support/log_capture.hpp"

namespace sluice::test::opening_test {
namespace {

using ::testing::Contains;
using ::testing::Not;
using ::testing::StartsWith;

const std::string upgrade =
    "GET /ws HTTP/1.1\r\nHost: chat.test:81\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n";
const frames early{{wire::text, "early"}};

std::string answer_to(const std::string& request, const websocket::accept_options& settings = {}) {
  test_server server({.threads = 1}, http::serve(accepting(add_echo, settings)));
  peer far(server.local_address());
  far.send(request);
  std::string head = read_head(far);
  far.reset();
  return head;
}

TEST(accepting_a_websocket, refuses_a_bad_request_with_its_status) {
  for (const auto& [from, to, status] : std::vector<std::array<std::string, 3>>{
           {"Upgrade: websocket", "Upgrade: h2c", "426"},
           {"Connection: Upgrade", "Connection: keep-alive", "426"},
           {"HTTP/1.1", "HTTP/1.0", "426"},
           {"Version: 13", "Version: 8", "426"},
           {"GET", "POST", "400"},
           {"GET", "HEAD", "400"},
           {"\r\n\r\n", "\r\nContent-Length: 1\r\n\r\nx", "400"},
           {"Sec-WebSocket-Key", "Other", "400"},
           {"ZQ==", "ZQ", "400"},
           {"\r\n\r\n", "\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n", "400"},
           {"\r\n\r\n", "\r\nSec-WebSocket-Extensions: a b\r\n\r\n", "400"}}) {
    EXPECT_THAT(answer_to(changed(upgrade, from, to)), StartsWith("HTTP/1.1 " + status)) << to;
  }
  EXPECT_THAT(answer_to(changed(upgrade, "13", "14")), HasSubstr("Sec-WebSocket-Version: 13\r\n"));
}

TEST(accepting_a_websocket, takes_lists_and_any_letter_case) {
  EXPECT_EQ(
      answer_to("GET /ws?a HTTP/1.1\r\nhost: a\r\nconnection: keep-alive, UPGRADE\r\nupgrade: WebSocket\r\n"
                "sec-websocket-protocol: old, x\r\nsec-websocket-protocol: new\r\ncontent-length: 0\r\n"
                "sec-websocket-version: 13\r\nsec-websocket-key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n",
                {.subprotocols = {"newest", "new", "old"}}),
      "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
      "Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\nSec-WebSocket-Protocol: new\r\n\r\n");
}

TEST(accepting_a_websocket, agrees_only_to_what_both_sides_want) {
  const std::string offer = with_lines(upgrade,
                                       "Sec-WebSocket-Extensions: permessage-deflate; "
                                       "client_max_window_bits\r\nSec-WebSocket-Protocol: other");
  EXPECT_THAT(answer_to(offer),
              HasSubstr(": permessage-deflate; server_no_context_takeover; client_no_context_takeover\r\n"));
  EXPECT_EQ(answer_to(offer, {.subprotocols = {"chat"}, .deflate = std::nullopt}), answer_to(upgrade));
}

TEST(accepting_a_websocket, admits_pages_of_its_own_host_and_of_listed_origins) {
  const auto status_for = [](const std::string& origin, const std::string& listed = "https://friend.test/") {
    return answer_to(with_lines(upgrade, "Origin: " + origin), {.origins = {listed}}).substr(9, 3);
  };
  for (const char* origin : {"http://chat.test:81", "https://CHAT.test:81", "https://friend.test"})
    EXPECT_EQ(status_for(origin), "101") << origin;
  for (const char* origin : {"http://chat.test", "http://chat.test:811", "http://a.chat.test:81", "null", "",
                             "http://friend.test", "https://friend.test.other.test"})
    EXPECT_EQ(status_for(origin), "403") << origin;
  EXPECT_EQ(status_for("null", "*"), "101");
}

TEST(accepting_a_websocket, logs_and_resets_if_the_builder_throws) {
  const log_capture log;
  test_server server({.threads = 1}, http::serve(accepting(build_badly)));
  peer far(server.local_address());
  far.send(upgrade);
  far.read_to_end();
  EXPECT_TRUE(far.saw_reset());
  EXPECT_THAT(log.lines(), Contains(HasSubstr("build badly")));
}

TEST(accepting_a_websocket, gives_backpressure_to_a_handler_that_writes_from_the_start) {
  mailbox<bool> stayed_writable;
  const auto flood = [&](message_stream<websocket::message>& client) -> task<> {
    for (int count = 0; count < 1000 && client.channel().is_writable(); ++count)
      client.channel().write(std::string(1000, 'x'));
    stayed_writable.put(client.channel().is_writable());
    co_return;
  };
  test_server server(
      {.threads = 1},
      http::serve(accepting([&](pipeline& p) { p.add(coroutine<websocket::message>(flood)); })));
  peer far(server.local_address());
  far.send(upgrade);
  EXPECT_FALSE(stayed_writable.take());
}

/// The parameter is how the pipeline is laid out. "/slow" and "/later" wait for `verdict`.
class a_websocket_route : public on_each_poller<std::string> {
 protected:
  pipeline_builder site() {
    http::router routes = accepting(greet_and_echo);
    routes.get("/:which", [this](const http::request& asked) -> task<http::response> {
      waiting.put(true);
      if (!co_await verdict_given) co_return http::response(401);
      co_return asked.path() == "/later" ? websocket::accept(asked, greet_and_echo) : http::response(204);
    });
    const bool has_filters = variant().contains("filters");
    if (has_filters) http::allow_cors(routes, {.origins = {"*"}});
    return [this, routes, has_filters, is_offloaded = variant().contains("offloaded")](pipeline& p) {
      p.add(http::server_codec());
      if (has_filters)
        is_offloaded ? p.add(offload(workers, http::response_compressor()))
                     : p.add(http::response_compressor());
      is_offloaded ? p.add(offload(workers, routes.handler())) : p.add(routes.handler());
    };
  }

  void send(const std::string& head, const frames& behind = early) {
    far.send(with_lines(head, "Origin: http://chat.test:81\r\nAccept-Encoding: gzip") +
             wire::encode(side::client, behind));
  }

  void expect_opening(const frames& then = early) {
    EXPECT_THAT(read_head(far), ::testing::AllOf(StartsWith("HTTP/1.1 101"), Not(HasSubstr("Content-"))));
    expect_frames(far, {{wire::text, "hello"}});
    expect_frames(far, then);
  }

  mailbox<bool> waiting;
  promise<bool> verdict;
  future<bool> verdict_given = verdict.get_future();
  worker_group workers{1};
  test_server server{one_loop(), site()};
  peer far{server.local_address()};
};
INSTANTIATE_TEST_SUITE_P(, a_websocket_route,
                         with_each_poller("plain", "offloaded", "filters", "offloaded_filters"),
                         name_with_poller);

TEST_P(a_websocket_route, gets_the_frames_and_the_fin_that_come_with_the_handshake) {
  const frames sent{{wire::text, "early"}, close_with(4000)};
  send(upgrade, sent);
  far.send_fin();
  expect_opening(sent);
  EXPECT_EQ(far.read_to_end(), "");
  EXPECT_TRUE(far.saw_fin());
}

TEST_P(a_websocket_route, waits_behind_a_slow_request) {
  far.send("GET /slow HTTP/1.1\r\nHost: a\r\n\r\n" + upgrade + wire::encode(side::client, early));
  waiting.take();
  verdict.set_value(true);
  EXPECT_THAT(read_head(far), StartsWith("HTTP/1.1 204"));
  expect_opening();
}

TEST_P(a_websocket_route, can_accept_later) {
  send(changed(upgrade, "/ws", "/later"));
  waiting.take();
  verdict.set_value(true);
  expect_opening();
}

TEST_P(a_websocket_route, can_refuse_later_and_the_client_can_try_again) {
  send(changed(upgrade, "/ws", "/later"), {});
  waiting.take();
  verdict.set_value(false);
  EXPECT_THAT(read_head(far), StartsWith("HTTP/1.1 401"));
  send(upgrade);
  expect_opening();
}

TEST_P(a_websocket_route, says_1001_at_a_shutdown) {
  send(upgrade);
  expect_opening();
  server.loops().shutdown();
  EXPECT_EQ(wire::decode(side::server, far.read_to_end()), frames{close_with(1001)});
  EXPECT_TRUE(far.saw_fin());
}

TEST_P(a_websocket_route, says_1001_if_it_accepts_during_a_shutdown) {
  send(changed(upgrade, "/ws", "/later"), {});
  waiting.take();
  server.loops().shutdown();
  run_some_turns(server.loops().next());
  verdict.set_value(true);
  EXPECT_THAT(read_head(far), StartsWith("HTTP/1.1 101"));
  EXPECT_THAT(wire::decode(side::server, far.read_to_end()), Contains(close_with(1001)));
}

const std::string agreement =
    "HTTP/1.1 101 OK\r\nupgrade: WebSocket\r\nconnection: a, upgrade\r\nSec-WebSocket-Accept: RIGHT\r\n\r\n";

INSTANTIATE_TEST_SUITE_P(, a_websocket_connect, with_each_poller("ws", "wss"), name_with_poller);

TEST_P(a_websocket_connect, talks_to_our_server) {
  serve(http::serve(accepting(greet_and_echo, {.subprotocols = {"new", "old"}})));
  const channel ours = value_of(connect({.subprotocols = {"old", "new"}}));
  EXPECT_EQ(ours.get(websocket::subprotocol), "new");
  EXPECT_EQ(heard.take(), "new");
  expect_echo_and_clean_close(ours);
  if (is_secure()) {
    EXPECT_THAT(
        error_of(connect({.tls = tls::client_context({.trust = make_authority().certificate})})).message(),
        HasSubstr("certificate"));
  }
}

TEST_P(a_websocket_connect, gets_a_frame_that_comes_with_the_handshake) {
  serve_bytes("HTTP/1.1 103 Early Hints\r\n\r\n" + agreement + wire::encode(side::server, early));
  const channel ours = value_of(connect({.headers = {{"Cookie", "a=b"}}}));
  EXPECT_EQ(heard.take(), "/ws?a%20b a=b");
  EXPECT_EQ(heard.take(), "early");
  ours.abort();
}

TEST_P(a_websocket_connect, fails_with_the_cause_of_a_bad_answer) {
  const auto expect_failure = [&](const std::string& answer, auto code, const char* cause) {
    serve_bytes(answer);
    const error failure = error_of(connect());
    EXPECT_EQ(failure, code) << failure.message();
    EXPECT_THAT(failure.message(), HasSubstr(cause));
  };
  expect_failure(changed(agreement, "RIGHT", "s3pPLMBiTxaQ9kYGzzhZRbK+xOo="), errc::malformed, "-Accept");
  expect_failure(changed(agreement, "WebSocket", "h2c"), errc::malformed, "another protocol");
  expect_failure(changed(agreement, "a, upgrade", "a"), errc::malformed, "Connection");
  expect_failure(with_lines(agreement, "Sec-WebSocket-Protocol: chat"), errc::malformed, "not offered");
  expect_failure(with_lines(agreement, "Sec-WebSocket-Extensions: other"), errc::malformed, "not offered");
  expect_failure("HTTP/1.1 403 No\r\nContent-Length: 100\r\n\r\nand so on", std::errc::connection_refused,
                 "403 Forbidden");
  expect_failure("SSH-2.0\r\n\r\n", errc::malformed, "read a response");
  expect_failure("HTTP/1.1 101", errc::truncated, "closed the connection");
  expect_failure("", std::errc::connection_reset, "closed the connection");
}

TEST_P(a_websocket_connect, shows_the_head_of_an_agreement_and_of_a_refusal) {
  const websocket::connect_options noting{.on_response = [this](const http::response_head& answer) {
    heard.put(std::to_string(answer.status) + " " + answer.headers.joined("Note").value_or(""));
  }};
  const auto told_of = [&](const std::string& answer) {
    serve_bytes(answer);
    if (const result<channel> ours = outcome_of(connect(noting))) ours->abort();
    heard.take();  // The request.
    return heard.take();
  };
  EXPECT_EQ(told_of("HTTP/1.1 103 Hints\r\n\r\n" + with_lines(agreement, "Note: welcome")), "101 welcome");
  EXPECT_EQ(told_of("HTTP/1.1 429 No\r\nNote: later\r\n\r\n"), "429 later");

  serve_bytes(agreement);
  const auto object = [](const http::response_head& /*answer*/) { throw error(std::errc::bad_message, ""); };
  EXPECT_EQ(error_of(connect({.on_response = object})), std::errc::bad_message);
}

TEST_P(a_websocket_connect, fails_with_what_its_builder_throws) {
  serve_bytes(agreement);
  EXPECT_EQ(error_of(connect({}, build_badly)), std::errc::no_space_on_device);
}

TEST_P(a_websocket_connect, leaves_a_silent_server_at_a_cancel_or_a_timeout) {
  peer_listener silent;
  silent.listen();
  port = silent.local_address().port();
  const future<channel> pending = connect();
  peer far = silent.accept();
  far.read(1);
  pending.cancel();
  EXPECT_EQ(error_of(pending), std::errc::operation_canceled);
  far.read_to_end();
  EXPECT_TRUE(far.saw_reset());
  EXPECT_EQ(error_of(connect({}, {}, 20ms)), std::errc::timed_out);
}

/// It tells its port, and greets each client with the extensions that it has agreed to.
constexpr const char* python_server = R"(
import asyncio, os, ssl, sys, tempfile, websockets
async def echo(link):
    await link.send(str(len(link.extensions)))
    async for message in link:
        await link.send(message)
    codes.put_nowait(link.close_code)
async def main(secure=None):
    if sys.argv[1] == "wss":
        with tempfile.NamedTemporaryFile("w") as pem:
            print(sys.argv[2], file=pem, flush=True)
            secure = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            secure.load_cert_chain(pem.name)
    global codes
    codes = asyncio.Queue()
    async with websockets.serve(echo, "127.0.0.1", 0, ssl=secure, subprotocols=["chat"]) as server:
        os.write(0, b"%5d" % server.sockets[0].getsockname()[1])
        assert [await codes.get(), await codes.get()] == [1000, 1000]
asyncio.run(main())
)";

TEST_P(a_websocket_connect, talks_to_pythons_server_with_and_without_compression) {
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), 0);
  child_process python([&] {
    dup2(ends[1], STDIN_FILENO);
    execl("/usr/bin/python3", "/usr/bin/python3", "-c", python_server, variant().c_str(),
          (identity.certificate + identity.key).c_str(), nullptr);
  });
  close(ends[1]);
  port = std::stoi(peer(descriptor(ends[0])).read(5));
  for (const bool compresses : {true, false}) {
    websocket::connect_options settings{.subprotocols = {"other", "chat"}};
    if (!compresses) settings.deflate.reset();
    const channel ours = value_of(connect(settings));
    EXPECT_EQ(ours.get(websocket::subprotocol), "chat");
    EXPECT_EQ(heard.take(), compresses ? "1" : "0");
    expect_echo_and_clean_close(ours);
  }
  EXPECT_TRUE(python.exits_with_0());
}

TEST(connecting_a_websocket, names_a_mistake_before_it_connects) {
  loop_group loops(1);
  const peer_listener refusing;
  const std::string here = refusing.local_address().to_string();
  const auto mistake_in = [&](const std::string& url, const websocket::connect_options& settings = {}) {
    const error failure = error_of(websocket::connect(client_bootstrap(loops), url, {}, settings));
    EXPECT_EQ(failure, std::errc::invalid_argument) << url;
    return failure.message();
  };
  for (const std::string& url : {std::string(), here, "ws:" + here, "http://" + here})
    EXPECT_THAT(mistake_in(url), HasSubstr("ws:// or wss://"));
  EXPECT_THAT(mistake_in("wss://"), HasSubstr("'wss://': it has no host"));
  EXPECT_THAT(mistake_in("ws://" + here + "/room#1"), HasSubstr("%23"));
  EXPECT_THAT(mistake_in("ws://me:secret@" + here), Not(HasSubstr("secret")));
  EXPECT_THAT(mistake_in(" WS://" + here, {.subprotocols = {"a b"}}), HasSubstr("'a b'"));
  EXPECT_THAT(mistake_in("ws://" + here, {.connection = {.ping_after = -1s}}), HasSubstr("negative"));
  for (const char* name : {"sec-websocket-protocol", "Content-Length", "Transfer-Encoding"})
    EXPECT_THAT(mistake_in("ws://" + here, {.headers = {{name, "1"}}}), HasSubstr(name));
}

}  // namespace
}  // namespace sluice::test::opening_test
