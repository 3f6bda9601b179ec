// Shows whether loops slow each other. Each runs a line server and its clients, so that no other process
// needs a core. It prints the elapsed nanoseconds for one message of one loop.

#include <chrono>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

#include <sluice/sluice.hpp>

#include "support/command_line.hpp"

namespace {

using namespace std::chrono_literals;
using sluice::context;

constexpr std::size_t connections = 64;
constexpr std::size_t depth = 64;
const std::string question = "Is this line of 32 bytes whole?";

sluice::loop_local<std::size_t> answers;

sluice::pipeline& add_codecs(sluice::pipeline& p) {
  return p.add(sluice::line_codec()).add(sluice::string_decoder());
}

class asker : public sluice::reader<std::string> {
 public:
  void on_active(context& ctx) override {
    for (std::size_t i = 0; i < depth; ++i) ctx.write(question);
  }

  void on_read(context& ctx, std::string line) override {
    if (line != question) std::abort();
    ++answers_;
    ctx.write(std::move(line));
  }

  void on_shutdown(context& ctx) override { ctx.abort(); }

 private:
  std::size_t& answers_ = *answers;
};

void start_traffic(sluice::loop_group& loops, sluice::event_loop& loop) {
  const auto bind = [&] {
    return sluice::server_bootstrap(loops)
        .pipeline([](sluice::pipeline& p) {
          add_codecs(p).add([](context& ctx, std::string line) { ctx.write(std::move(line)); });
        })
        .bind("127.0.0.1:0");
  };
  const sluice::server server = loop.submit(bind).get().get();
  sluice::client_bootstrap clients(loop);
  clients.pipeline([](sluice::pipeline& p) { add_codecs(p).add(asker()); });
  for (std::size_t i = 0; i < connections; ++i) clients.connect(server.local_address()).get();
}

double nanoseconds_for_a_message(std::size_t threads) {
  // A listener, and what it accepts, stay on the loop that made it.
  const auto own_loop = [](std::size_t /*size*/) { return sluice::executor::current()->index(); };
  sluice::loop_group loops({.threads = threads, .chooser = own_loop});
  for (std::size_t i = 0; i < threads; ++i) start_traffic(loops, loops[i]);

  const auto answers_so_far = [&] {
    std::size_t total = 0;
    for (std::size_t i = 0; i < threads; ++i) total += loops[i].submit([] { return *answers; }).get();
    return total;
  };
  std::this_thread::sleep_for(100ms);
  const std::size_t before = answers_so_far();
  const auto start = std::chrono::steady_clock::now();
  std::this_thread::sleep_for(300ms);
  const auto each = static_cast<double>(answers_so_far() - before) / static_cast<double>(threads);
  return static_cast<double>((std::chrono::steady_clock::now() - start).count()) / each;
}

}  // namespace

int main(int argc, char** argv) try {
  std::size_t threads = 1;
  bench::command_line parser("Times a message on each of several loops that are all busy.");
  parser.add_count("--threads", threads, 1024, "How many loops run at once");
  parser.parse(argc, argv);
  std::cout << nanoseconds_for_a_message(threads) << '\n';
} catch (const std::exception& failure) {
  std::cerr << "loops: " << failure.what() << '\n';
  return 1;
}
