#pragma once

#include <sluice/channel/channel.hpp>

namespace sluice {

/// Writes to each channel what passes the last handler of the other, until both have closed.
///
/// Each pauses while the other is unwritable, and for no other reason. A FIN goes across as a half-close. If
/// one fails, the other sends what it has got and then fails too. Between two sockets on one loop, bulk data
/// that no handler takes is spliced, and never enters the process.
///
/// It adds a last handler to each, so call it while neither can deliver input: in a pipeline builder, a
/// handler or a pause. The future has the first failure.
future<void> join(const channel& one, const channel& other);

}  // namespace sluice
