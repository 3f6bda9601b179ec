#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/socket_calls.hpp"

namespace sluice::detail {

/// Sets options on one socket, and throws an error that names the one that was refused.
struct option_setter {
  [[noreturn]] void refuse(std::string_view label, std::errc code, std::string_view cause = {}) const {
    throw error(code, doing + ": set " + std::string(label), cause);
  }

  void operator()(std::string_view label, int level, int name, std::int64_t value) const {
    if (!std::in_range<int>(value)) refuse(label, std::errc::invalid_argument, "the value is out of range");
    const int narrow = static_cast<int>(value);
    const auto done = sockets().set_option(socket, level, name, std::as_bytes(std::span(&narrow, 1)));
    if (!done) refuse(label, done.error());
  }

  void turn(std::string_view label, int level, int name, bool on) const {
    (*this)(label, level, name, on ? 1 : 0);
  }

  void buffers(std::optional<int> send, std::optional<int> receive) const;
  void traffic_class(int value) const;
  void check_max_descriptors(unsigned most) const;

  int socket;
  const std::string& doing;
};

}  // namespace sluice::detail
