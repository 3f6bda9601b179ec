#include "http/client/client_transfer.hpp"

namespace sluice::http::detail {
namespace {

error body_is_unwanted() { return {errc::closed, "write a request's body", "the server has answered"}; }

}  // namespace

client_transfer::client_transfer(std::shared_ptr<const client_setting> setting, event_loop& home,
                                 url&& destination, client_request& request, client_upload&& body)
    : setting_(std::move(setting)),
      on_attempt_(std::move(request.on_attempt)),
      on_interim_(std::move(request.on_interim)),
      upload_(std::move(body)),
      course_(std::move(destination), request, upload_, options()),
      home_(home) {}

template <class Step>
void client_transfer::fail_on_exception(Step step) {
  try {
    step();
  } catch (...) {
    end(std::unexpected(error::from_current_exception("")));
  }
}

template <class T>
void client_transfer::end_if_cancelled(const future<T>& outcome) {
  taker_leaves_ = outcome.subscribe_unseen([self = shared_from_this()](const result<T>& how) {
    if (!how) self->end(std::unexpected(how.error()));
  });
}

void client_transfer::launch() {
  const result<void> taken =
      post([](client_transfer& self) { self.fail_on_exception([&] { self.start(); }); });
  if (!taken) end(taken);
}

request_writer client_transfer::make_writer() {
  promise<void> ended(&home_);
  writer_ = ended.get_future();
  return {shared_from_this(), std::move(ended)};
}

future<response> client_transfer::launch_whole() {
  promise<response> whole(&home_);
  whole.mark_as_operation();
  future<response> outcome = whole.get_future();
  download_.gather(std::move(whole), options().max_body);
  launch();
  return outcome;
}

future<response_stream> client_transfer::launch_streamed() {
  streamed_.emplace(&home_).mark_as_operation();
  future<response_stream> outcome = streamed_->get_future();
  launch();
  return outcome;
}

void client_transfer::start() {
  if (streamed_ ? streamed_->is_done() : download_.whole().is_done())
    return end(std::unexpected(error(std::errc::operation_canceled, "")));
  streamed_ ? end_if_cancelled(streamed_->get_future()) : end_if_cancelled(download_.whole().get_future());
  if (options().total_timeout != duration::max()) {
    deadline_ = home_.schedule(options().total_timeout, [self = shared_from_this()] {
      self->end(std::unexpected(error(std::errc::timed_out, "", "the time for the whole request is over")));
    });
  }
  if (writer_) {
    writer_leaves_ = writer_->subscribe([self = shared_from_this()](const result<void>& how) {
      if (how || self->upload_.is_closed()) return;
      const error unfinished(errc::broken_promise, "", "the request's body was not finished");
      self->end(std::unexpected(how.error() == errc::broken_promise ? unfinished : how.error()));
    });
  }
  acquire(occasion::first);
}

void client_transfer::acquire(occasion why) {
  using enum channel_supplier::demand;
  if (is_over_) return;
  fail_on_exception([&] {
    loan_.emplace(
        setting_->channels->acquire(course_.destination(), home_, why == occasion::retry ? fresh : any));
    // Only at first is no attempt calling, so only then can a channel that is ready do without a task.
    if (why == occasion::first && loan_->is_done()) return on_acquired();
    loan_comes_ =
        loan_->subscribe([self = shared_from_this()](const auto& /*outcome*/) { self->on_acquired(); });
  });
}

void client_transfer::on_acquired() {
  fail_on_exception([&] {
    std::unique_ptr<channel_loan> loan = std::exchange(loan_, std::nullopt)->get();
    if (on_attempt_) on_attempt_();
    client_attempt::start({std::move(loan), course_.head(upload_), shared_from_this(), upload_, options()});
  });
}

void client_transfer::on_interim(const response_head& head) {
  if (on_interim_) fail_on_exception([&] { on_interim_(head); });
}

void client_transfer::on_head(response_head&& head) {
  fail_on_exception([&] {
    is_redirected_ = course_.follow(head, upload_);
    if (is_redirected_) return attempt_->skip_response();
    if (attempt_->withholds_body()) upload_.close(body_is_unwanted());
    download_.begin(std::move(head), course_.decompresses());
    streamed_ ? hand_out_stream() : serve();
  });
}

void client_transfer::hand_out_stream() {
  promise<void> interest(&home_);
  taker_leaves_ = interest.get_future().subscribe([self = shared_from_this()](const result<void>& how) {
    // Behind a complete response, the rest of the request still goes.
    if (!how && !self->has_response_ended_)
      self->end(std::unexpected(error(std::errc::operation_canceled, "", "the response was dropped")));
  });
  std::exchange(streamed_, std::nullopt)
      ->set_value(
          response_stream(shared_from_this(), std::move(interest), download_.head(), course_.destination()));
}

void client_transfer::on_piece(bytes piece) {
  download_.body().add(std::move(piece));
  serve();
}

/// The end waits until the request has been sent, so that its source is no longer in use and can still fail.
/// It cannot wait for a writer, whose owner may be reading first.
void client_transfer::on_response_end(headers trailers) {
  has_response_ended_ = true;
  trailers.shrink_to_fit();
  download_.set_trailers(std::move(trailers));
  if (!upload_.is_written()) return;
  download_.body().end({});
  serve();
}

void client_transfer::on_over(const result<void>& outcome, request_fate fate) {
  attempt_ = nullptr;
  if (std::exchange(is_redirected_, false)) {
    retries_ = 0;
    return acquire(occasion::redirect);
  }
  const bool is_safe = fate >= request_fate::not_processed ||
                       (fate == request_fate::stale_connection && course_.is_idempotent());
  if (!is_safe || !upload_.is_intact() || retries_ == options().max_retries) return end(outcome);
  if (fate != request_fate::passed_over) ++retries_;
  acquire(occasion::retry);
}

void client_transfer::read(promise<std::optional<bytes>> reader, body_queue::reach wanted) {
  download_.body().read(std::move(reader), wanted);
  serve();
}

void client_transfer::gather(promise<response> whole, std::size_t limit) {
  if (!is_over_) end_if_cancelled(whole.get_future());
  download_.gather(std::move(whole), limit);
  serve();
}

void client_transfer::write(chain piece, promise<void> writer) {
  upload_.add(std::move(piece), std::move(writer));
  if (attempt_ != nullptr) attempt_->send_more();
}

void client_transfer::finish_body(headers trailers, promise<void> sent) {
  upload_.finish(std::move(trailers), std::move(sent));
  if (attempt_ != nullptr) attempt_->send_more();
}

void client_transfer::serve() {
  if (const result<void> served = download_.serve(); !served) {
    download_.body().spoil(described(served.error()));
    return is_over_ ? serve() : end(served);
  }
  if (attempt_ != nullptr) attempt_->set_paused(download_.body().is_full());
}

void client_transfer::end(const result<void>& outcome) {
  if (std::exchange(is_over_, true)) return;
  const auto self = shared_from_this();
  taker_leaves_ = {};
  writer_leaves_ = {};
  loan_comes_ = {};
  deadline_.cancel();
  if (const auto coming = std::exchange(loan_, std::nullopt)) coming->cancel();
  if (client_attempt* const running = std::exchange(attempt_, nullptr)) running->cancel();

  const result<void> told = outcome ? outcome : std::unexpected(described(outcome.error()));
  if (writer_) upload_.close(told ? body_is_unwanted() : told.error());
  if (auto waiting = std::exchange(streamed_, std::nullopt)) waiting->set_error(told.error());
  download_.body().end(told);
  serve();
}

/// A foreign exception stays as it is, so that it can be thrown again.
error client_transfer::described(const error& cause) const {
  return cause.exception() ? cause : error(cause.code(), course_.description(), cause.message());
}

}  // namespace sluice::http::detail
