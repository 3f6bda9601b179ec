#pragma once

// The server of the scenario "calls", and what it and its clients note down for the verdict.

#include <deque>
#include <optional>

#include "scenarios/scenario.hpp"

namespace sluice::test {

using line_stream = message_stream<std::string>;

/// A request is a line that starts with its number, and the reply is that line and a full stop.
struct noted_call {
  std::string request;
  duration server_takes;
  bool may_be_given_up = false;  ///< It has a short timeout, or is cancelled.
  bool was_read = false;
  std::optional<result<std::string>> outcome = {};
};

inline bool is_push(const std::string& line) { return line.starts_with('!'); }
inline std::uint64_t number_of(const std::string& line) { return std::stoull(line); }
inline pipeline& add_lines(pipeline& handlers) { return handlers.add(line_codec()).add(string_decoder()); }

/// One connection.
struct conversation {
  enum class manner : std::uint8_t { by_order, by_id, stream };

  manner client_is;
  std::deque<noted_call> calls = {};
  channel client = {};
  channel served = {};
  bool was_given_up = false;  ///< The client did not wait for its connection or for its replies.
  bool stream_ran_to_its_end = false;
};

inline void answer(noted_call& call, const channel& to) { to.write(call.request + '.'); }

/// Calls that have ids are answered whenever each is ready, and the others one after another.
inline task<> serve_calls(simulation& sim, conversation& talk, line_stream& client) {
  try {
    while (const std::optional<std::string> line = co_await client.read()) {
      noted_call& call = talk.calls.at(number_of(*line));
      sim.check(*line == call.request && !std::exchange(call.was_read, true),
                "a request arrives whole, and once");
      if (sim.chance(0.2)) co_await client.write("!news");
      if (talk.client_is == conversation::manner::by_id) {
        executor::current()->schedule(call.server_takes, [&call, work = client.channel().begin_work()] {
          answer(call, work.channel());
        });
      } else {
        if (call.server_takes > 0ns) co_await sleep_for(call.server_takes);
        answer(call, client.channel());
      }
    }
  } catch (const error& failure) {
    sim.note("the server's coroutine ends with: " + failure.message());
    throw;
  }
  if (talk.client_is == conversation::manner::stream && !sim.was_harmed(client.channel())) {
    sim.check(talk.stream_ran_to_its_end, "a client's stream that was cut does not end with FIN");
  }
}

}  // namespace sluice::test
