#pragma once

#include <gmock/gmock.h>

#include <optional>
#include <string>

#include <sluice/sluice.hpp>
#include <sluice/testing/simulation.hpp>

#include "support/peer.hpp"
#include "support/probes.hpp"
#include "support/temporary_file.hpp"
#include "support/tls_peer.hpp"

namespace sluice::test {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using testing::embedded_channel;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::output_end;
using testing::simulation;

struct tls_setting {
  const char* name;
  bool is_server;
  int version;

  friend std::ostream& operator<<(std::ostream& out, const tls_setting& any) { return out << any.name; }
};

/// An embedded channel with TLS, and its peer. Instantiate a suite with IN_SETTINGS.
class secured : public ::testing::TestWithParam<tls_setting> {
 protected:
  static tls::codec make_codec() {
    return GetParam().is_server ? tls::codec(serving_context()) : tls::codec(trusting_context(), "localhost");
  }
  static tls_peer make_peer() { return tls_peer(!GetParam().is_server, GetParam().version); }

  /// Starts afresh, with whatever `build` adds.
  void open_plain(const pipeline_builder& build, const channel_options& options = {}) {
    near.reset();
    seen.clear();
    far = make_peer();
    near.emplace(build, options);
  }

  void open(const pipeline_builder& add_later = no_handlers, const channel_options& options = {}) {
    open_plain([&](pipeline& handlers) { add_later(handlers.add("tls", make_codec())); }, options);
  }

  void connect(const pipeline_builder& add_later = no_handlers, const channel_options& options = {}) {
    open(add_later, options);
    shake_hands(*near, far);
  }

  /// Lines, which are noted in `seen` with the errors and the end of input.
  pipeline_builder collect_lines() {
    return [this](pipeline& handlers) { handlers.add("lines", line_codec()).add(collector(seen)); };
  }

  /// The plaintext that the peer has got since the last call.
  std::string arrived() { return std::exchange(far.early_text, {}) + far.decrypt(near->sent()); }

  const channel& connection() const { return near->channel(); }

  // A channel that fails needs a moment to see that its output has arrived.

  std::error_code outcome() { return near->advance(10ms), code_of(connection().closed()); }
  bool was_reset() { return near->advance(10ms), near->sent_end() == output_end::reset; }

  journal seen;
  tls_peer far = make_peer();
  std::optional<embedded_channel> near;
};

/// With few seeds, because handshakes are slow.
inline void briefly_simulate(const std::function<void(simulation&)>& test,
                             const testing::faults& allowed = testing::faults::none()) {
  testing::simulate({.seeds = 3, .faults = allowed}, [&](simulation& sim) {
    test(sim);
    sim.check(!::testing::Test::HasFailure(), "the expectations are met");
  });
}

inline void repeat_bytes(pipeline& handlers) {
  handlers.add([](context& ctx, bytes data) { ctx.write(std::move(data)); });
}

inline constexpr tls_setting server_1_3{"server_1_3", true, TLS1_3_VERSION};
inline constexpr tls_setting client_1_3{"client_1_3", false, TLS1_3_VERSION};
inline constexpr tls_setting server_1_2{"server_1_2", true, TLS1_2_VERSION};
inline constexpr tls_setting client_1_2{"client_1_2", false, TLS1_2_VERSION};

}  // namespace sluice::test

#define IN_SETTINGS(suite, ...)                                     \
  INSTANTIATE_TEST_SUITE_P(, suite, ::testing::Values(__VA_ARGS__), \
                           [](const auto& run) { return std::string(run.param.name); })
