#pragma once

// What tests of coroutines have in common.

#include <atomic>
#include <chrono>
#include <string>
#include <system_error>

#include <sluice/channel/message_stream.hpp>
#include <sluice/codec/line_codec.hpp>
#include <sluice/codec/string_decoder.hpp>

namespace sluice::test {

using text_stream = message_stream<std::string>;

/// A local variable that shows when its frame has gone.
class frame_guard {
 public:
  explicit frame_guard(std::atomic<int>& alive) noexcept : alive_(&alive) { ++*alive_; }
  frame_guard(const frame_guard&) = delete;
  frame_guard& operator=(const frame_guard&) = delete;
  ~frame_guard() { --*alive_; }

 private:
  std::atomic<int>* alive_;
};

inline task<> wait_for_ever() { return sleep_for(duration::max()); }

/// The code of the error that awaiting throws, or an empty one.
template <class Awaitable>
task<std::error_code> code_from(Awaitable awaitable) {
  try {
    co_await awaitable;
  } catch (const error& thrown) {
    co_return thrown.code();
  }
  co_return std::error_code();
}

inline pipeline& text_lines(pipeline& handlers) { return handlers.add(line_codec()).add(string_decoder()); }

/// Lines of text, and `serve` as the last handler, named "serve".
template <class Serve>
pipeline_builder serving(Serve serve) {
  return [serve](pipeline& handlers) { text_lines(handlers).add("serve", coroutine<std::string>(serve)); };
}

inline task<> repeat_lines(text_stream& client) {
  while (auto line = co_await client.read()) co_await client.write(std::move(*line));
}

}  // namespace sluice::test
