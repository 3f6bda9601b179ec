#include "support/command.hpp"

#include <array>
#include <cstdio>

#include "support/temporary_file.hpp"

namespace sluice::test {

std::string output_of(const std::string& command, std::string_view input) {
  const file source = file_holding(input);
  const std::string path =
      "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(source.descriptor_number());
  FILE* const output = popen(("exec < " + path + "; " + command).c_str(), "re");
  if (output == nullptr) throw std::runtime_error("this could not be started: " + command);
  std::string all;
  std::array<char, 4096> piece{};
  while (const std::size_t got = std::fread(piece.data(), 1, piece.size(), output))
    all.append(piece.data(), got);
  if (pclose(output) != 0) throw std::runtime_error("this failed: " + command);
  return all;
}

}  // namespace sluice::test
