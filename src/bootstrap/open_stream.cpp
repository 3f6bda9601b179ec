#include <sluice/bootstrap/detail/open_stream.hpp>

#include <sluice/loop/event_loop.hpp>

namespace sluice {

event_loop& detail::loop_for_stream() {
  if (event_loop* const here = event_loop::current()) return *here;
  throw error(std::errc::not_supported, "open a stream",
              "a worker does no I/O; spawn the coroutine on an event loop");
}

}  // namespace sluice
