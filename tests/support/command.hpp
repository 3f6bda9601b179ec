#pragma once

#include <string>
#include <string_view>

namespace sluice::test {

/// Runs a shell command on this input, and returns what it prints. Throws unless it succeeds.
std::string output_of(const std::string& command, std::string_view input = {});

}  // namespace sluice::test
