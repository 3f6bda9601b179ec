#include "harness.hpp"

#include <cstdint>
#include <cstdlib>
#include <iostream>

#include <sluice/testing/embedded_channel.hpp>

namespace sluice::fuzz {
namespace {

constinit void (*run_target)(input&) = nullptr;

void print(std::string_view title, const results& all) {
  std::cerr << title << ":\n";
  for (const std::string& each : all) std::cerr << (each.empty() ? "(empty)\n" : hex_dump(each));
}

template <class Body>
std::string sent_for(const pipeline_builder& build, Body body) {
  testing::embedded_channel peer(build);
  peer.channel().write(std::move(body));
  return peer.sent();
}

}  // namespace

target::target(void (*run)(input&)) noexcept { run_target = run; }

testing::decoded_stream decode_stream(input& in, const pipeline_builder& build) {
  return testing::fuzz_splits(build, in.ConsumeRemainingBytesAsString());
}

std::string encode(const pipeline_builder& build, std::string_view body) {
  chain halves = bytes::copy_of(body.substr(0, body.size() / 2));
  halves.append(bytes::copy_of(body.substr(body.size() / 2)));
  std::string sent = sent_for(build, body);
  check_equal({sent_for(build, std::move(halves))}, {sent});
  return sent;
}

std::size_t draw_limit(input& in) {
  const std::size_t choice = in.ConsumeIntegral<std::uint8_t>();
  return choice < 192 ? choice % 12 : (choice - 190) * (choice - 190) / 4;
}

void check(bool holds, std::source_location where) {
  if (holds) return;
  std::cerr << where.file_name() << ':' << where.line() << ": the check failed\n";
  std::abort();
}

void check_equal(const results& actual, const results& expected, std::source_location where) {
  if (actual == expected) return;
  print("actual", actual);
  print("expected", expected);
  check(false, where);
}

std::string too_long(std::string_view what, std::size_t limit) {
  return "error: read a " + std::string(what) + ": it is longer than " + std::to_string(limit) + " bytes";
}

std::string truncated(std::string_view leftover) {
  return "error: decode: the input ended " + std::to_string(leftover.size()) + " bytes into a message [" +
         std::string(leftover) + "]";
}

}  // namespace sluice::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  sluice::fuzz::input in(data, size);
  sluice::fuzz::run_target(in);
  return 0;
}
