// Greets each client and acknowledges each line. Try it with hello_client, or with `nc 127.0.0.1 7878`.

#include "command_line.hpp"

struct greeter : sluice::reader<std::string> {
  void on_active(sluice::context& ctx) override { ctx.write("Welcome!"); }
  void on_read(sluice::context& ctx, std::string line) override { ctx.write("You said: " + line); }
};

int main(int argc, char** argv) {
  return example::serve(argc, argv, "Greets each client and acknowledges each line.",
                        [](sluice::pipeline& p) {
                          p.add(sluice::line_codec()).add(sluice::string_decoder()).add("greeter", greeter());
                        });
}
