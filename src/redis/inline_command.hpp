#pragma once

#include <string_view>

#include <sluice/base/error.hpp>
#include <sluice/redis/detail/command_builder.hpp>

namespace sluice::redis::detail {

/// Splits a line, with or without its ending, as Redis does. The result is empty if it has no words.
result<encoded_command> encode_inline(std::string_view line);

}  // namespace sluice::redis::detail
