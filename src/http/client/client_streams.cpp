// The handles, which take each call to the transfer's loop.

#include <sluice/base/require.hpp>

#include "http/client/client_transfer.hpp"

namespace sluice::http {

using detail::client_transfer;

namespace {

/// The future of the promise that `step` gets on the transfer's loop.
template <class T, class Step>
future<T> ask_transfer(client_transfer& transfer, Step step) {
  promise<T> answer(&transfer.home());
  answer.mark_as_operation();
  future<T> outcome = answer.get_future();
  const result<void> taken =
      transfer.post([answer = std::move(answer), step = std::move(step)](client_transfer& own) mutable {
        step(own, std::move(answer));
      });
  return taken ? outcome : failed_future<T>(taken.error());
}

future<void> body_has_ended() {
  return failed_future<void>(error(errc::closed, "write a request's body", "it has ended"));
}

}  // namespace

client_transfer& response_stream::transfer() const noexcept {
  require(transfer_ != nullptr, "this http::response_stream was moved from");
  return *transfer_;
}

future<std::optional<bytes>> response_stream::read() {
  const auto wanted = detail::body_queue::reach_of_caller(transfer().home());
  return ask_transfer<std::optional<bytes>>(
      transfer(), [wanted](client_transfer& own, auto reader) { own.read(std::move(reader), wanted); });
}

headers response_stream::trailers() const { return transfer().trailers(); }

future<response> response_stream::read_all(std::size_t limit) && {
  client_transfer& target = transfer();
  const std::shared_ptr<client_transfer> given_up = std::move(transfer_);
  return ask_transfer<response>(target, [limit, interest = std::move(interest_)](
                                            client_transfer& own, promise<response> whole) mutable {
    interest.set_value();
    own.gather(std::move(whole), limit);
  });
}

future<void> request_writer::write(chain piece) {
  if (!transfer_) return body_has_ended();
  if (ended_.is_done()) return ended_.get_future();
  future<void> room =
      ask_transfer<void>(*transfer_, [piece = std::move(piece)](client_transfer& own, auto writer) mutable {
        own.write(std::move(piece), std::move(writer));
      });
  // If the loop has refused the piece, the body would have a hole.
  if (room.is_done() && !room.wait()) ended_.set_error(room.wait().error());
  return room;
}

future<void> request_writer::finish(headers trailers) {
  const std::shared_ptr<client_transfer> transfer = std::move(transfer_);
  if (!transfer) return body_has_ended();
  // A refusal breaks the promise, which fails the request.
  return ask_transfer<void>(*transfer, [trailers = std::move(trailers), ended = std::move(ended_)](
                                           client_transfer& own, promise<void> sent) mutable {
    ended.set_value() ? own.finish_body(std::move(trailers), std::move(sent))
                      : (void)sent.set_result(ended.get_future().wait());
  });
}

void request_writer::fail(const error& cause) {
  if (std::exchange(transfer_, nullptr)) ended_.set_error(cause);
}

}  // namespace sluice::http
