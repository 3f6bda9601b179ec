#pragma once

#include <cerrno>
#include <expected>
#include <string_view>
#include <system_error>
#include <type_traits>
#include <utility>

#include <sluice/base/error.hpp>

namespace sluice::detail {

/// A bare code costs no allocation, which matters where EAGAIN is an everyday answer.
template <class T>
using system_result = std::expected<T, std::errc>;

/// Makes a call that reports failure as -1 and `errno`, again if a signal interrupts it.
template <class Function, class... Arguments>
auto system_call(Function function, Arguments... arguments)
    -> system_result<decltype(function(arguments...))> {
  while (true) {
    const auto returned = function(arguments...);
    if (returned != -1) return returned;
    if (errno != EINTR) return std::unexpected(static_cast<std::errc>(errno));
  }
}

template <class T>
T value_or_throw(system_result<T> outcome, std::string_view doing) {
  if (!outcome) throw error(outcome.error(), doing);
  if constexpr (!std::is_void_v<T>) return std::move(*outcome);
}

}  // namespace sluice::detail
