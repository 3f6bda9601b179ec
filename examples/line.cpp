// Answers each line with that line.

#include "command_line.hpp"

struct repeater : sluice::reader<std::string> {
  void on_read(sluice::context& ctx, std::string line) override { ctx.write(std::move(line)); }
};

int main(int argc, char** argv) {
  return example::serve(argc, argv, "Answers each line with that line.", [](sluice::pipeline& p) {
    p.add(sluice::line_codec()).add(sluice::string_decoder()).add(repeater());
  });
}
