#pragma once

// What the tests of offloaded handlers have in common.

#include <gmock/gmock.h>

#include <atomic>
#include <optional>
#include <stdexcept>
#include <string>

#include <sluice/codec/line_codec.hpp>
#include <sluice/codec/string_decoder.hpp>

#include "support/held_loop.hpp"
#include "support/log_capture.hpp"
#include "support/test_server.hpp"

namespace sluice::test {

/// A server with one worker beside it. Declare what the handlers use before the rig.
struct offload_rig {
  using builder = std::function<void(pipeline&, executor& aside)>;

  offload_rig(const loop_options& for_loops, const builder& build)
      : server(for_loops, [this, build](pipeline& handlers) { build(handlers, aside()); }),
        ends(server.connect()) {}

  executor& aside() { return workers.next(); }

  /// Sends, and returns once the loop has dealt with it.
  void deliver(std::string_view input) {
    far.send(input);
    far.await_acknowledgement();
    settle();
  }

  void settle() const { run_some_turns(near.loop()); }

  worker workers{{.name = "aside"}};
  test_server server;
  connected_pair ends;
  peer& far = ends.far;
  channel& near = ends.near;
};

inline pipeline& text_lines(pipeline& handlers) {
  return handlers.add("lines", line_codec()).add("text", string_decoder());
}

/// Answers a line with that line. It throws at "throw", and answers "break" with what no line can hold.
struct repeater : reader<std::string> {
  void on_read(context& ctx, std::string line) override {
    if (line == "throw") throw std::runtime_error("as asked");
    ctx.write(line == "break" ? std::string("two\nlines") : std::move(line));
  }
};

inline void offloaded_repeater(pipeline& handlers, executor& aside) {
  text_lines(handlers).add("repeater", offload(aside, repeater()));
}

/// Writes a number as text, and throws at a negative one.
struct number_encoder : writer<int> {
  void on_write(context& ctx, int number) override {
    if (number < 0) throw std::runtime_error("negative");
    ctx.write("<" + std::to_string(number) + ">");
  }
};

inline void offloaded_encoder(pipeline& handlers, executor& aside) {
  discard_input(handlers.add("encoder", offload(aside, number_encoder())));
}

/// "0\n1\n" and so on.
inline std::string numbered_lines(std::size_t count) {
  std::string lines;
  for (std::size_t number = 0; number < count; ++number) lines += std::to_string(number) + "\n";
  return lines;
}

}  // namespace sluice::test
