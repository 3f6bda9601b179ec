#pragma once

#include <string_view>

namespace sluice::http {

/// The `Content-Type` for a file, by its extension in any letter case. Text is taken to be UTF-8, and what is
/// unknown is "application/octet-stream".
std::string_view media_type_of(std::string_view path) noexcept;

}  // namespace sluice::http
