#include "http2/shared_connection.hpp"

namespace sluice::http2::detail {
namespace {

class stream_loan final : public http::channel_loan {
 public:
  stream_loan(channel lent, std::shared_ptr<const shared_connection> from)
      : stream_(std::move(lent)), from_(std::move(from)), reads_before_(from_->reads()) {}

  ~stream_loan() override {
    if (stream_) stream_.abort();
  }

  channel begin() override { return stream_; }
  void give_back() override { std::exchange(stream_, {}).close(); }

  http::request_fate fate_after(const error& failure) const override {
    if (const std::optional<reset_code> code = reset_code_of(failure))
      return code == reset_code::refused_stream ? http::request_fate::not_processed
                                                : http::request_fate::unknown;
    const bool is_stale =
        failure == std::errc::connection_reset && reads_before_ != 0 && from_->reads() == reads_before_;
    return is_stale ? http::request_fate::stale_connection : http::request_fate::unknown;
  }

 private:
  channel stream_;
  const std::shared_ptr<const shared_connection> from_;
  const std::uint64_t reads_before_;
};

}  // namespace

shared_connection::shared_connection(const connection_options& options)
    : codec_(std::make_shared<client_codec>(options.connections.codec, options.multiplexing)),
      protocol_(client_connection::of(*codec_)),
      idle_timeout_(options.connections.pool.idle_timeout),
      max_age_(options.connections.pool.max_age) {}

void shared_connection::on_added(context& ctx) {
  ctx_ = &ctx;
  protocol_.on_change = [this] { note_change(); };
  last_used_ = ctx.loop().now();
  check_idleness();
  if (max_age_ != duration()) ctx.schedule(max_age_, [this] { go_away(); });
}

void shared_connection::adopt(loan place, const future<void>& supplier_gone,
                              std::function<void()> on_change) {
  place_ = std::move(place);
  on_change_ = std::move(on_change);
  supplier_gone_ = supplier_gone.subscribe([this](const result<void>& /*broken*/) { go_away(); });
}

loan shared_connection::lend() {
  return std::make_unique<stream_loan>(protocol_.open_stream({}), shared_from_this());
}

void shared_connection::note_change() {
  if (protocol_.open_streams() == 0) last_used_ = ctx_->loop().now();
  if (on_change_) on_change_();
}

void shared_connection::check_idleness() {
  const duration idle = protocol_.open_streams() == 0 ? ctx_->loop().now() - last_used_ : duration();
  if (idle >= idle_timeout_) return go_away();
  ctx_->schedule(idle_timeout_ - idle, [this] { check_idleness(); });
}

/// The requests that it cuts are told, and an idle connection's end is no news.
void shared_connection::on_error(context& ctx, const error& failure) { ctx.fail(failure); }

void shared_connection::on_removed(context& /*ctx*/) {
  ctx_ = nullptr;
  protocol_.on_change = nullptr;
  supplier_gone_ = {};
  place_.reset();
  if (const std::function<void()> tell = std::exchange(on_change_, nullptr)) tell();
}

}  // namespace sluice::http2::detail
