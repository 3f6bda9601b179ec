#pragma once

// What the tests of the server's side have in common.

#include <gmock/gmock.h>

#include <deque>
#include <string>
#include <string_view>

#include <sluice/channel/offload.hpp>
#include <sluice/http/aggregator.hpp>
#include <sluice/http/serve.hpp>
#include <sluice/http/status.hpp>

#include "http/answers.hpp"
#include "support/probes.hpp"

namespace sluice::test::served {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::output_end;
using ::testing::StartsWith;

/// `line` is a method and a target, and each of `fields` ends with CRLF.
inline std::string head_of(const std::string& line, const std::string& fields = "") {
  return line + " HTTP/1.1\r\nHost: a\r\n" + fields + "\r\n";
}

inline std::string get(const std::string& target) { return head_of("GET " + target); }

inline std::string post_head(const std::string& target, std::size_t length, const std::string& fields = "") {
  return head_of("POST " + target, "Content-Length: " + std::to_string(length) + "\r\n" + fields);
}

inline std::string post(const std::string& target, const std::string& body) {
  return post_head(target, body.size()) + body;
}

inline std::string chunked_head(const std::string& target) {
  return head_of("POST " + target, "Transfer-Encoding: chunked\r\n");
}

inline std::string times(std::size_t count, const std::string& text) {
  std::string all;
  while (count-- != 0) all += text;
  return all;
}

inline constexpr const char* expecting = "Expect: 100-continue\r\n";
inline constexpr const char* upgrading = "Connection: upgrade\r\nUpgrade: echo\r\n";

inline http::response plain(std::string_view body, int status = 200) { return {status, "", body}; }

inline source source_of(std::deque<std::string> pieces, bool then_throws = false) {
  return source([pieces = std::move(pieces), then_throws](std::size_t /*most*/) mutable {
    if (pieces.empty() && then_throws) throw std::runtime_error("the source has failed");
    if (pieces.empty()) return bytes();
    bytes next = bytes::copy_of(pieces.front());
    pieces.pop_front();
    return next;
  });
}

/// The test plays the client.
class client : public testing::embedded_channel {
 public:
  using embedded_channel::embedded_channel;

  std::string text() { return without_dates(sent()); }
  journal answers() { return answers_in(sent()); }

  journal statuses() {
    journal all = answers();
    for (std::string& each : all) each.resize(3);
    return all;
  }

  client& says(std::string_view input) {
    receive(input);
    return *this;
  }

  /// A channel that fails first sees to it that its output has arrived.
  bool was_reset() {
    advance(1s);
    return sent_end() == output_end::reset;
  }

  bool is_open() { return sent_end() == output_end::none && channel().is_open(); }
};

/// Notes what a codec passes on, and answers nothing.
class request_notes final : public reader<http::request_head, bytes, http::body_end>,
                            public observer<http::request_failed> {
 public:
  explicit request_notes(journal& seen) : seen_(&seen) {}

  void on_read(context& /*ctx*/, http::request_head head) override {
    seen_->push_back(std::string(head.method()) + " " + std::string(head.target()));
  }
  void on_read(context& /*ctx*/, bytes piece) override { seen_->push_back(piece.to_string()); }
  void on_read(context& /*ctx*/, http::body_end end) override {
    seen_->push_back("end" + std::string(end.trailers.text()));
  }
  void on_event(context& /*ctx*/, const http::request_failed& failure) override {
    seen_->push_back("failed " + std::to_string(http::status_of(failure.cause).value()));
  }

 private:
  journal* seen_;
};

/// The codec alone. The test plays the handler too.
struct bare_codec {
  explicit bare_codec(const http::server_options& options = {})
      : peer([&](pipeline& p) { p.add("codec", http::server_codec(options)).add(request_notes(seen)); }) {}

  template <class... Messages>
  client& write(Messages&&... messages) {
    (peer.channel().write(std::forward<Messages>(messages)), ...);
    peer.run();
    return peer;
  }

  journal seen;
  client peer;
};

/// A suite that runs with the router in place, and again offloaded. The worker is the channel's own loop, so
/// every step takes the long way and the clock is still the test's.
class with_router : public ::testing::TestWithParam<bool> {
 protected:
  pipeline_builder server() const {
    return [this](pipeline& p) {
      p.add(http::server_codec());
      GetParam() ? p.add(offload(p.channel().loop(), routes.handler())) : p.add(routes.handler());
    };
  }

  client connect() const { return client{server()}; }

  /// A route that leaves its exchanges to the test.
  http::route keep() {
    return [this](http::exchange asked) { kept.push_back(std::move(asked)); };
  }

  http::router routes;
  std::deque<http::exchange> kept;
};

}  // namespace sluice::test::served

#define IN_PLACE_AND_OFFLOADED(suite)                  \
  INSTANTIATE_TEST_SUITE_P(, suite, ::testing::Bool(), \
                           [](const auto& run) { return run.param ? "offloaded" : "in_place"; })
