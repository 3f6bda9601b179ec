#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <sluice/channel/pipeline.hpp>

namespace sluice::testing {

/// Checks that a pipeline decodes `input` alike however it is split: whole, in two at every byte, and in
/// pieces of every small size, each time followed by FIN. The time grows with the square of the input's size.
///
/// The pipeline must end in `bytes` or `std::string`, so end it with a handler that prints your own messages.
/// Returns what came out, in order: each message, and each error as "error: <message>", followed by
/// " [<leftover>]" if it has one. Throws `errc::check_failed` for the first split at which these, or the
/// bytes that the pipeline sent, differ.
std::vector<std::string> check_splits(const pipeline_builder& build, std::string_view input);

/// What a pipeline made of a stream that came in one read, followed by FIN.
struct decoded_stream {
  std::string stream;
  std::vector<std::string> results;  ///< As `check_splits` returns them.
  std::string sent;
};

/// As `check_splits`, for a fuzz target: it tries one split, in linear time, and any bytes are a valid input.
///
/// The last few bytes of `fuzz_input` choose where the stream is cut, when reading is paused, and whether FIN
/// or a reset ends it. The bytes before them are the stream. Check what is returned against a model, if you
/// have one.
decoded_stream fuzz_splits(const pipeline_builder& build, std::string_view fuzz_input);

}  // namespace sluice::testing
