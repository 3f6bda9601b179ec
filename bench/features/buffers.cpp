#include <sluice/buffer/chain.hpp>

#include "features/jobs.hpp"

namespace bench {
namespace {

constexpr std::size_t record_size = 32;

/// Copies each number to a buffer that grows, and reads it back.
void copy_numbers(pass& run, sluice::bytes input) {
  sluice::buffer copied;
  while (!input.empty()) copied.write<std::uint32_t>(input.read<std::uint32_t>());
  while (!copied.empty()) run.count(copied.read<std::uint32_t>());
}

/// Links the records as parts, and takes them off again.
void link_parts(pass& run, sluice::bytes input) {
  sluice::chain linked;
  while (!input.empty()) linked.append(input.take(record_size));
  while (!linked.empty()) {
    run.count(linked.read<std::uint32_t>());
    linked.skip(record_size - sizeof(std::uint32_t));
  }
}

void search_text(pass& run, const sluice::bytes& input) { run.count(input.find("\r\n\r\n")); }

}  // namespace

void jobs::buffers(pass& run) {
  for (const std::string& piece : run.pieces) {
    auto input = sluice::bytes::copy_of(piece);
    if (run.variant == "numbers") {
      copy_numbers(run, std::move(input));
    } else if (run.variant == "parts") {
      link_parts(run, std::move(input));
    } else {
      search_text(run, input);
    }
  }
}

}  // namespace bench
