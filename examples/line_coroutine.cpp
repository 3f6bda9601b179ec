// Answers each line with that line, as a coroutine.

#include "command_line.hpp"

namespace {

sluice::task<> repeat(sluice::message_stream<std::string>& client) {
  while (auto line = co_await client.read()) co_await client.write(std::move(*line));
}

}  // namespace

int main(int argc, char** argv) {
  return example::serve(
      argc, argv, "Answers each line with that line, as a coroutine.", [](sluice::pipeline& p) {
        p.add(sluice::line_codec()).add(sluice::string_decoder()).add(sluice::coroutine(repeat));
      });
}
