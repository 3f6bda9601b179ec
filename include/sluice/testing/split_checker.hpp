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
/// " [<leftover>]" if it has one. Throws an `error` that names the first split that differs.
std::vector<std::string> check_splits(const pipeline_builder& build, std::string_view input);

}  // namespace sluice::testing
