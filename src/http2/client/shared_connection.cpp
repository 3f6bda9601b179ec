#include "http2/client/shared_connection.hpp"

#include "http2/client/client_stream.hpp"

namespace sluice::http2::detail {

class shared_connection::stream_loan final : public http::channel_loan, public pooled {
 public:
  explicit stream_loan(std::shared_ptr<shared_connection> from)
      : from_(std::move(from)),
        driver_(from_->protocol_.start_stream({})),
        stream_(driver_.channel()),
        may_be_stale_(from_->last_read_.has_value()) {}

  ~stream_loan() override {
    if (!stream_ || !stream_.is_open()) return;
    if (is_used_) from_->note_cancel();
    stream_.abort();
  }

  channel begin() override {
    from_->opening_pause_.release();
    is_used_ = from_->protocol_.takes_requests();
    if (!is_used_) stream_.abort();  // Before it takes any of a body that cannot be sent again.
    return stream_;
  }

  /// A close that comes before the stream's end would set a timer to wait for that.
  void give_back() override {
    const channel used = std::exchange(stream_, {});
    if (used.is_open() && !driver_.is_ending()) used.close();
  }

  http::request_fate fate_after(const error& failure) const override {
    using enum http::request_fate;
    const std::optional<reset_code> code = reset_code_of(failure);
    if (!is_used_ || code == reset_code::refused_stream)
      return from_->protocol_.is_used_up() ? passed_over : not_processed;
    return may_be_stale_ && !code && failure == std::errc::connection_reset ? stale_connection : unknown;
  }

 private:
  const std::shared_ptr<shared_connection> from_;
  const client_stream& driver_;
  channel stream_;
  const bool may_be_stale_;
  bool is_used_ = false;
};

shared_connection::shared_connection(const connection_options& options)
    : codec_(std::make_shared<client_codec>(options.connections.codec, options.multiplexing)),
      protocol_(client_connection::of(*codec_)),
      idle_timeout_(options.connections.pool.idle_timeout),
      max_age_(options.connections.pool.max_age) {}

void shared_connection::join(pipeline& handlers) {
  handlers.add([this](context& ctx, bytes input) { watch_input(ctx, std::move(input)); });
  handlers.add(codec_).add(shared_from_this());
}

void shared_connection::on_added(context& ctx) {
  ctx_ = &ctx;
  opening_pause_ = ctx.pause_reading();
}

void shared_connection::adopt(loan place, const future<void>& supplier_gone,
                              std::function<void()> on_change) {
  place_ = std::move(place);
  on_change_ = std::move(on_change);
  protocol_.on_change = [this] { note_change(); };
  supplier_gone_ = supplier_gone.subscribe([this](const result<void>& /*outcome*/) { go_away(); });
  if (max_age_ != duration()) ctx_->schedule(max_age_, [this] { go_away(); });
  note_change();
}

loan shared_connection::lend() { return std::make_unique<stream_loan>(shared_from_this()); }

void shared_connection::watch_input(context& ctx, bytes input) {
  // The first byte is the highest of a frame's length.
  if (!last_read_ && !input.view().starts_with('\0'))
    protocol_.note_error(reset_error(reset_code::protocol_error, "the server does not speak HTTP/2"));
  last_read_ = ctx.loop().now();
  const bool was_doubted = std::exchange(is_doubted_, false);
  ctx.pass(std::move(input));
  if (was_doubted) note_change();
}

/// A connection that has died in silence would else be given every further request, until TCP gives up.
void shared_connection::note_cancel() {
  constexpr duration suspect_silence = std::chrono::seconds(1);
  if (is_doubted_ || !takes_streams()) return;
  if (last_read_ && ctx_->loop().now() - *last_read_ < suspect_silence) return;
  is_doubted_ = true;
  protocol_.ping(promise<duration>());  // It aborts the connection if the silence goes on.
}

void shared_connection::note_change() {
  on_change_();
  if (protocol_.open_streams() != 0) return;
  opening_pause_.release();
  last_used_ = ctx_->loop().now();
  if (takes_streams() && !idle_alarm_.is_pending())
    idle_alarm_ = ctx_->schedule(idle_timeout_, [this] { check_idleness(); });
}

void shared_connection::check_idleness() {
  if (protocol_.open_streams() != 0) return;
  const duration idle = ctx_->loop().now() - last_used_;
  if (idle >= idle_timeout_) return go_away();
  idle_alarm_ = ctx_->schedule(idle_timeout_ - idle, [this] { check_idleness(); });
}

/// The requests that it cuts are told, and an idle connection's end is no news.
void shared_connection::on_error(context& ctx, const error& failure) { ctx.fail(failure); }

/// The codec has left before it, and has told of that.
void shared_connection::on_removed(context& /*ctx*/) {
  protocol_.on_change = nullptr;
  on_change_ = nullptr;
  supplier_gone_ = {};
  opening_pause_.release();
  place_.reset();
}

}  // namespace sluice::http2::detail
