#pragma once

#include <sys/eventfd.h>

#include <sluice/base/descriptor.hpp>

#include "base/system_call.hpp"

namespace sluice::detail {

/// An eventfd that is polled for edges and never read: every write is a new edge, and 64 bits do not fill.
class wake_event {
 public:
  int number() const noexcept { return event_.get(); }
  void signal() const noexcept { eventfd_write(event_.get(), 1); }

 private:
  descriptor event_{
      value_or_throw(system_call(eventfd, 0U, EFD_CLOEXEC | EFD_NONBLOCK), "create an eventfd")};
};

}  // namespace sluice::detail
