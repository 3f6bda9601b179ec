#pragma once

#include <sys/eventfd.h>

#include <sluice/base/descriptor.hpp>

namespace sluice::test {

/// Readable and writable, so a watch on it is called in every turn.
inline descriptor always_ready() { return descriptor(eventfd(1, EFD_CLOEXEC | EFD_NONBLOCK)); }

}  // namespace sluice::test
