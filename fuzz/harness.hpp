#pragma once

// What every fuzz target stands on. README.md shows how to add one.

#include <fuzzer/FuzzedDataProvider.h>

#include <cstddef>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/sluice.hpp>
#include <sluice/testing/split_checker.hpp>

namespace sluice::fuzz {

using input = FuzzedDataProvider;
using results = std::vector<std::string>;

/// A target's file defines one of these, with the function that gets each input.
struct target {
  explicit target(void (*run)(input&)) noexcept;
};

/// Runs the rest of the input through `testing::fuzz_splits`, so draw the parser's options first.
testing::decoded_stream decode_stream(input& in, const pipeline_builder& build);

/// What the pipeline sends for one write, or nothing if that fails. It must not matter whether the write is
/// plain text, which a framer may take in place, or a chain.
std::string encode(const pipeline_builder& build, std::string_view body);

/// Mostly small, so that inputs reach it.
std::size_t draw_limit(input& in);

// These end the process, since a pipeline would catch an exception.

void check(bool holds, std::source_location where = std::source_location::current());
void check_equal(const results& actual, const results& expected,
                 std::source_location where = std::source_location::current());

// Errors as they appear among the results, for models.

std::string too_long(std::string_view what, std::size_t limit);
std::string truncated(std::string_view leftover);

}  // namespace sluice::fuzz
