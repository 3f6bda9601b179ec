#pragma once

// A server on an embedded channel. The test plays the client, and often the streams' handlers too.

#include <gmock/gmock.h>

#include <array>
#include <deque>

#include <sluice/channel/offload.hpp>
#include <sluice/http/status.hpp>
#include <sluice/http2/serve.hpp>

#include "http2/server_transcript.hpp"
#include "support/log_capture.hpp"
#include "support/peer.hpp"
#include "support/probes.hpp"

namespace sluice::test::h2 {

using namespace std::chrono_literals;
using http::exchange;
using http::response;
using http2::reset_code;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::output_end;
using ::testing::StartsWith;

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t first_window = http2::options().initial_window;

inline response plain(std::string_view body, int status = 200) { return {status, "", body}; }
inline http::response_head open_head(http::headers fields = {}) {
  return {.headers = std::move(fields), .has_body = true};
}

inline source source_of(std::string text, bool then_throws = false) {
  return source([rest = bytes::wrap(std::move(text)), then_throws](std::size_t most) mutable {
    if (rest.empty() && then_throws) throw std::runtime_error("the source has failed");
    return rest.take(std::min(most, rest.size()));
  });
}

class client : public testing::embedded_channel {
 public:
  explicit client(const pipeline_builder& build, const std::string& start = opening())
      : embedded_channel(build) {
    if (!start.empty()) receive(start);
  }

  client& says(std::string_view wire) {
    receive(wire);
    return *this;
  }

  /// A channel that fails first sees to it that its output has arrived.
  client& after(duration wait = 10ms) {
    advance(wait);
    return *this;
  }

  transcript& heard() {
    heard_.add(sent());
    return heard_;
  }

  const seen_stream& stream(unsigned id) { return heard().streams[id]; }
  std::string answer(unsigned id) { return stream(id).summary(); }
  journal goaways() { return heard().goaways; }
  void answer_last_ping() { receive(frame(kind::ping, ack, 0, heard().pings.at(heard().pings.size() - 1))); }
  bool is_open() { return sent_end() == output_end::none && channel().is_open(); }

 private:
  transcript heard_;
};

/// A stream, as its handler has seen it.
struct opened_stream {
  template <class... Messages>
  void write(Messages&&... messages) const {
    (own.write(std::forward<Messages>(messages)), ...);
  }

  channel own;
  std::optional<http::request_head> request = {};
  std::string body = {};
  journal seen = {};
  std::optional<error> failure = {};
};

using hook = std::function<void(context&, const std::string& note)>;

/// Notes what reaches it, and answers nothing.
class stream_notes final : public reader<http::request_head, bytes, http::body_end>,
                           public observer<http::request_failed> {
 public:
  stream_notes(opened_stream& into, const hook& then) : into_(&into), then_(&then) {}

  void on_active(context& ctx) override { tell(ctx, "active"); }
  void on_read(context& ctx, http::request_head head) override {
    const http::request_head& kept = into_->request.emplace(std::move(head));
    note(ctx, std::string(kept.method()) + " " + std::string(kept.target()));
  }
  void on_read(context& ctx, bytes piece) override {
    into_->body += piece.view();
    tell(ctx, "piece");
  }
  void on_read(context& ctx, http::body_end end) override {
    note(ctx, "end" + std::string(end.trailers.text()));
  }
  void on_event(context& ctx, const http::request_failed& failure) override {
    note(ctx, "failed " + std::to_string(http::status_of(failure.cause).value()));
  }
  void on_input_closed(context& ctx) override { note(ctx, "FIN"); }
  void on_inactive(context& ctx) override { note(ctx, "inactive"); }
  void on_error(context& ctx, const error& failure) override {
    if (!into_->failure) into_->failure = failure;
    note(ctx, "error");
    ctx.pass_error(failure);
  }

 private:
  void note(context& ctx, const std::string& text) { tell(ctx, into_->seen.emplace_back(text)); }
  void tell(context& ctx, std::string text) {
    if (*then_) (*then_)(ctx, text);
  }

  opened_stream* into_;
  const hook* then_;
};

struct terms {
  http::server_options limits = {};
  http2::options multiplexing = {};
  std::string start = opening();
};

/// The codec alone.
struct bare_codec {
  explicit bare_codec(const terms& given = {})
      : peer(
            [&](pipeline& p) {
              p.add("codec", http2::server_codec([this](pipeline& stream) { add_notes(stream); },
                                                 given.limits, given.multiplexing));
            },
            given.start) {}

  ~bare_codec() { then = {}; }  // What it uses is gone by now.

  void add_notes(pipeline& stream) {
    stream.add("notes", stream_notes(streams.emplace_back(opened_stream{.own = stream.channel()}), then));
  }

  /// Sends a request, and returns its stream.
  opened_stream& open(std::string_view wire) {
    const std::size_t before = streams.size();
    peer.receive(wire);
    return streams.at(before);
  }

  log_capture log{log_level::info};
  std::deque<opened_stream> streams;
  hook then;  ///< Runs inside the handlers' calls.
  client peer;
};

/// On each stream, offloaded from there to the channel's own loop, or given to the codec.
enum class placing : std::uint8_t { in_place, offloaded, in_the_codec };

inline std::string name_of(placing where) {
  return std::array{"in_place", "offloaded", "in_the_codec"}.at(std::to_underlying(where));
}

/// A suite that runs with the router in each of those places.
class with_router : public ::testing::TestWithParam<placing> {
 protected:
  client open(const std::string& start = opening()) const {
    if (GetParam() == placing::in_the_codec && !before_router) return client(http2::serve(routes), start);
    const auto for_requests = [this](pipeline& p) {
      if (before_router) before_router(p);
      GetParam() == placing::offloaded ? p.add(offload(p.channel().loop(), routes.handler()))
                                       : p.add(routes.handler());
    };
    return client(http2::serve(for_requests), start);
  }

  /// A route that leaves its exchanges to the test.
  http::route keep() {
    return [this](exchange asked) { kept.push_back(std::move(asked)); };
  }

  log_capture log{log_level::info};
  pipeline_builder before_router;
  http::router routes{{.max_body = 1024 * kib}};
  std::deque<exchange> kept;
};

inline task<> echo(exchange& asked) {
  asked.start({});
  while (std::optional<bytes> piece = co_await asked.read()) co_await asked.write(std::move(*piece));
}

template <class T>
bool has_failed(const future<T>& outcome) {
  return outcome.is_done() && !outcome.wait();
}

/// Sends a body as fast as the server's window lets it.
inline void upload(client& peer, unsigned id, std::string_view body, std::size_t window = first_window) {
  for (std::size_t sent = 0; sent != body.size();) {
    const std::size_t size =
        std::min({body.size() - sent, window + peer.stream(id).granted - sent, 64 * kib});
    ASSERT_NE(size, 0U) << "the window is closed after " << sent << " bytes";
    peer.receive(data(id, body.substr(sent, size)));
    sent += size;
  }
}

}  // namespace sluice::test::h2

#define WITH_ROUTER_IN_EACH_PLACE(suite)                                                                    \
  INSTANTIATE_TEST_SUITE_P(, suite,                                                                         \
                           ::testing::Values(placing::in_place, placing::offloaded, placing::in_the_codec), \
                           [](const auto& run) { return name_of(run.param); })
