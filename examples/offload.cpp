// Answers each line with that line, from a worker group, where a handler may be slow or block.

#include "command_line.hpp"

struct repeater : sluice::reader<std::string> {
  void on_read(sluice::context& ctx, std::string line) override { ctx.write(std::move(line)); }
};

int main(int argc, char** argv) {
  return example::run(
      argc, argv, "Answers each line with that line, from a worker.", [](const example::flags& given) {
        sluice::worker_group workers(given.loops.threads);
        example::serve(given, [&](sluice::pipeline& p) {
          p.add(sluice::line_codec()).add(sluice::string_decoder()).add(sluice::offload(workers, repeater()));
        });
      });
}
