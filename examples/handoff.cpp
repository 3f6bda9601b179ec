// Shows which thread does what. One group accepts and another does the I/O. Unframed text passes through two
// handlers, the second on an executor of its own, and each prints the text and its thread.

#include <iostream>
#include <syncstream>

#include "command_line.hpp"

namespace {

void show(const sluice::context& ctx, std::string_view text) {
  std::osyncstream out(std::cout);
  out << ctx.name() << " on " << ctx.loop().name() << ": ";
  // A client's text must not act on the terminal.
  for (const char each : text)
    each >= '\0' && each < ' ' ? out << '^' << static_cast<char>(each + '@') : out << each;
  out << '\n' << std::flush;
}

void hand_off(const example::flags& given) {
  sluice::worker aside({.name = "aside"});
  sluice::loop_group accepting({.threads = 1, .name = "accept", .poller = given.loops.poller});
  sluice::loop_group working({.threads = given.loops.threads, .name = "io", .poller = given.loops.poller});

  example::serve(
      given, working,
      sluice::server_bootstrap(accepting, working).pipeline(given.secured([&](sluice::pipeline& p) {
        p.add(sluice::string_decoder());
        p.add("first", [](sluice::context& ctx, std::string text) {
          show(ctx, text);
          ctx.pass(std::move(text));
        });
        p.add("second",
              sluice::offload(aside, [](sluice::context& ctx, const std::string& text) { show(ctx, text); }));
      })));
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, "Prints what clients send, from two handlers on different threads.",
                      hand_off);
}
