#include <CLI/CLI.hpp>

#include <cstdlib>
#include <iostream>

#include "soak/run.hpp"

int main(int argc, char** argv) try {
  sluice::soak::settings wanted;
  CLI::App app(
      "Holds connections to a server under churn and faults, checks every byte, and watches the "
      "server's memory and descriptors.",
      "soak");
  app.option_defaults()->always_capture_default();
  app.add_option("--connections", wanted.connections, "How many to hold")->check(CLI::Range(1, 100'000));
  app.add_option("--seconds", wanted.seconds,
                 "Memory is judged from " + std::to_string(sluice::soak::seconds_to_judge_memory))
      ->check(CLI::Range(1, 1'000'000));
  app.add_option("--rate", wanted.rate, "Exchanges and faults a second")->check(CLI::Range(1, 100'000));
  app.add_option("--seed", wanted.seed, "Decides the messages and the faults");
  CLI11_PARSE(app, argc, argv);
  return sluice::soak::run(wanted) ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& failure) {
  std::cout << "FAIL  " << failure.what() << '\n';
  return EXIT_FAILURE;
}
