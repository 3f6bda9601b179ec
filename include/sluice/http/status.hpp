#pragma once

#include <optional>
#include <string_view>

#include <sluice/base/error.hpp>

namespace sluice::http {

/// Such as "Not Found". It is empty for a status that has none.
std::string_view reason_of(int status) noexcept;

/// An error that stands for a status from 400 to 599. A route that throws it answers with that, and the
/// client gets to see `explanation`.
error status_error(int status, std::string_view explanation = {});

/// The status of such an error.
std::optional<int> status_of(const error& failure) noexcept;

}  // namespace sluice::http
