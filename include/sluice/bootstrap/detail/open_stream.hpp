#pragma once

#include <string>

#include <sluice/channel/message_stream.hpp>

namespace sluice::detail {

/// The coroutine's own loop. Throws on a worker.
event_loop& loop_for_stream();

/// The `open` of a client or a datagram bootstrap. It takes copies, because a task starts when it is awaited.
template <class Message, class Bootstrap>
task<message_stream<Message>> open_stream(Bootstrap given, std::string host_and_port) {
  message_stream<Message> stream;
  Bootstrap own = given.on(loop_for_stream());
  own.extend_pipeline([last = stream.handler()](pipeline& handlers) { handlers.add(last); });
  co_await own.connect(host_and_port);
  co_return stream;
}

}  // namespace sluice::detail
