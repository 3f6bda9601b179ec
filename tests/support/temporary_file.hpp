#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <stdexcept>
#include <string_view>

#include <sluice/channel/source.hpp>

namespace sluice::test {

/// A regular file that has no name, and goes with its last descriptor.
inline file file_holding(std::string_view content) {
  descriptor made(memfd_create("test", MFD_CLOEXEC));
  if (write(made.get(), content.data(), content.size()) != static_cast<ssize_t>(content.size())) {
    throw std::runtime_error("the file could not be written");
  }
  return file::adopt(std::move(made)).value();
}

}  // namespace sluice::test
