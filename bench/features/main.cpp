// Sluice's side of the rows that time a feature in process.
//
// Each line of standard input is "SECONDS FILE VARIANT". The file holds the pieces of the input, each behind
// its length in four bytes. The answer is "NANOSECONDS MESSAGES SUM", for one message and one pass. What the
// channels write in a pass is left in FILE.sent.

#include <chrono>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <map>
#include <stdexcept>
#include <vector>

#include <sluice/testing/embedded_channel.hpp>

#include "features/jobs.hpp"
#include "support/command_line.hpp"

namespace {

using job = void (*)(bench::pass&);

std::vector<std::string> pieces_in(const std::string& path) {
  std::string content(std::filesystem::file_size(path), '\0');
  std::ifstream(path, std::ios::binary).read(content.data(), std::ssize(content));
  std::vector<std::string> pieces;
  for (auto rest = sluice::bytes::wrap(std::move(content)); !rest.empty();)
    pieces.push_back(rest.read_string(rest.read<std::uint32_t>()));
  return pieces;
}

void run_round(job work, std::chrono::duration<double> length, const std::string& path,
               const std::string& variant) {
  const std::vector<std::string> pieces = pieces_in(path);
  std::string sent;
  bench::pass first{.pieces = pieces, .variant = variant, .is_answered = true, .sent = &sent};
  work(first);
  std::ofstream(path + ".sent", std::ios::binary) << sent;

  const auto start = std::chrono::steady_clock::now();
  std::chrono::duration<double, std::nano> elapsed{};
  std::size_t messages = 0;
  for (; elapsed < length; elapsed = std::chrono::steady_clock::now() - start) {
    bench::pass next{.pieces = pieces, .variant = variant, .is_answered = !sent.empty()};
    work(next);
    if (next.seen != first.seen) throw std::runtime_error("two passes over " + path + " differ");
    messages += next.seen.messages;
  }
  std::cout << elapsed.count() / static_cast<double>(messages) << ' ' << first.seen.messages << ' '
            << first.seen.sum << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  namespace jobs = bench::jobs;
  const std::map<std::string, job> features{{"delimiter", jobs::delimiter},
                                            {"fixed_length", jobs::fixed_length},
                                            {"varint", jobs::varint},
                                            {"json", jobs::json},
                                            {"decompress", jobs::decompress},
                                            {"compress", jobs::compress},
                                            {"http_compression", jobs::http_compression},
                                            {"websocket_deflate", jobs::websocket_deflate},
                                            {"multipart", jobs::multipart},
                                            {"form", jobs::form},
                                            {"cookies", jobs::cookies},
                                            {"events", jobs::events},
                                            {"proxy_protocol", jobs::proxy_protocol},
                                            {"socks", jobs::socks},
                                            {"redis", jobs::redis},
                                            {"mqtt", jobs::mqtt},
                                            {"handlers", jobs::handlers},
                                            {"buffers", jobs::buffers}};
  std::string name;
  bench::command_line parser("Times one of Sluice's features in process.");
  parser.add_choice("feature", name, bench::names_in(features));
  parser.parse(argc, argv);

  // While it lives, this thread stays one loop with one pool.
  const sluice::testing::embedded_channel anchor([](sluice::pipeline& /*empty*/) {});
  double seconds = 0;
  std::string path;
  std::string variant;
  while (std::cin >> seconds >> std::quoted(path) >> variant)
    run_round(features.at(name), std::chrono::duration<double>(seconds), path, variant);
} catch (const std::exception& failure) {
  std::cerr << "features: " << failure.what() << '\n';
  return 1;
}
