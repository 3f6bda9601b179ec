// Sends back the bytes that it gets.

#include "command_line.hpp"

int main(int argc, char** argv) {
  return example::serve(argc, argv, "Sends back the bytes that it gets.", [](sluice::pipeline& p) {
    p.add([](sluice::context& ctx, sluice::bytes data) { ctx.write(std::move(data)); });
  });
}
