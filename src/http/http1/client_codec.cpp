#include <sluice/http/client_codec.hpp>

#include <vector>

#include <sluice/http/status.hpp>

#include "http/http1/body_reader.hpp"
#include "http/http1/body_writer.hpp"
#include "http/http1/head_writer.hpp"

namespace sluice::http {
namespace detail {

class client_connection {
 public:
  explicit client_connection(const client_codec_options& options) noexcept : max_head_(options.max_head) {}

  bool is_reusable() const noexcept {
    return state_ == state::open && !is_last_ && open_.empty() && !body_out.is_writing();
  }
  bool has_response_begun() const noexcept { return has_response_begun_; }
  void forget_input() noexcept {
    parser_.reset();
    body_in_.forget_input();
  }
  void note_cut() noexcept { was_cut_ = true; }

  void read(context& ctx, bytes& input) {
    try {
      while (!input.empty() && state_ == state::open) {
        const std::size_t size_before = input.size();
        body_in_.is_reading() ? read_body(ctx, input) : read_head(ctx, input);
        if (input.size() == size_before || !ctx.may_deliver()) break;
      }
    } catch (const error& cause) {
      give_up(ctx,
              error(status_of(cause) == 431 ? errc::too_long : errc::malformed, reading, cause.message()));
    }
    if (state_ == state::ended) input = {};
    if (state_ == state::switched) ctx.suspend_input();  // Again, if a handler has resumed it.
    if (!ctx.may_deliver()) ctx.unread(std::exchange(input, {}));
  }

  void end_input(context& ctx) {
    if (state_ != state::open) return;
    if (body_in_.ends_with_connection() && !was_cut_) return end_response(ctx, body_end(), {});
    if (open_.empty()) {
      state_ = state::ended;
    } else if (has_response_begun_) {
      give_up(ctx, error(errc::truncated, reading, "the server closed the connection in the middle of it"));
    } else {
      give_up(ctx, unanswered());
    }
  }

  /// Returns how the body is framed, and leaves in `length` what is still to come of it.
  body_writer::framing write_head(context& ctx, request_head& head, std::optional<std::uint64_t>& length,
                                  bytes body) {
    body_out.require_outside("write a request");
    if (state_ != state::open || is_last_)
      throw error(errc::closed, "write a request", "the connection has had its last");
    if (!wire::has_any(head.headers, notable::host))
      throw error(std::errc::invalid_argument, "write a request", "it has no Host");
    const body_plan plan = plan_body(head, length);
    length = plan.is_sent ? plan.length : 0;

    head_writer text(head.size_hint(), body);
    text.add(wire::line_of(head));
    text.add(" HTTP/1.1\r\n");
    text.add(head.headers.text());
    if (!length) {
      text.add("Transfer-Encoding: chunked\r\n");
    } else if (plan.is_sent) {
      text.add_length(*length);
    }
    is_last_ =
        wire::has_any(head.headers, notable::connection) && head.headers.has_item("Connection", "close");
    open_.push_back({.is_head = head.method() == "HEAD",
                     .is_connect = head.method() == "CONNECT",
                     .may_upgrade = wire::has_any(head.headers, notable::upgrade),
                     .asks_close = is_last_});
    text.send(ctx, std::move(body));
    return length ? body_writer::framing::counted : body_writer::framing::chunked;
  }

  body_writer body_out;

 private:
  enum class state : std::uint8_t { open, ended, switched };

  struct open_request {
    bool is_head;
    bool is_connect;
    bool may_upgrade;
    bool asks_close;
  };

  static constexpr std::string_view reading = "read a response";

  static error unanswered() {
    return {std::errc::connection_reset, reading, "the server closed the connection without one"};
  }

  /// RFC 9112, section 6.3.
  void read_head(context& ctx, bytes& input) {
    if (input.view().starts_with("\r\n")) return input.skip(2);
    if (input == "\r") return;
    if (open_.empty()) throw status_error(400, "no request is waiting for it");
    has_response_begun_ = true;
    if (!parser_.parse_response(input.view(), max_head_)) return;
    response_head head = parser_.take_response(input);
    const framing_facts facts = parser_.facts();
    parser_.reset();

    const open_request asked = open_.front();
    if (head.status == 101 || (asked.is_connect && head.status / 100 == 2)) {
      if (head.status == 101 && !asked.may_upgrade) throw status_error(400, "it switches protocols unasked");
      state_ = state::switched;
      body_out.begin(body_writer::framing::bare);
      ctx.suspend_input();
      return ctx.pass(std::move(head));
    }
    if (head.status < 200) return ctx.pass(std::move(head));

    if (!asked.is_head && head.status != 204 && head.status != 304) expect_body(facts, head.version);
    // RFC 9112, sections 6.1 and 9.3.
    const bool old_version_ends = head.version == version::http_1_0 &&
                                  (!facts.asks_keep_alive || facts.has(notable::transfer_encoding));
    ends_after_response_ =
        asked.asks_close || facts.asks_close || old_version_ends || body_in_.ends_with_connection();
    is_last_ |= ends_after_response_;
    head.has_body = body_in_.is_reading();
    if (body_in_.ends_with_connection()) ctx.pass_event(unframed_body());
    head.has_body ? ctx.pass(std::move(head)) : end_response(ctx, std::move(head), input.view());
  }

  void expect_body(const framing_facts& facts, version spoken) {
    if (facts.has(notable::transfer_encoding)) {
      if (facts.has(notable::content_length) || spoken == version::http_1_0)
        throw status_error(400, "its length is ambiguous");
      if (!facts.is_chunked || facts.has_other_coding)
        throw status_error(400, "its transfer coding is not just chunked");
      body_in_.expect_chunks();
    } else if (!facts.has(notable::content_length)) {
      body_in_.expect_close();
    } else if (facts.content_length != 0) {
      body_in_.expect_length(facts.content_length);
    }
  }

  void read_body(context& ctx, bytes& input) {
    body_reader::step taken = body_in_.next(input, max_head_);
    if (!taken.piece.empty()) ctx.pass(std::move(taken.piece));
    if (taken.end) end_response(ctx, std::move(*taken.end), input.view());
  }

  template <class Last>
  void end_response(context& ctx, Last last_part, std::string_view following) {
    body_in_.reset();
    open_.erase(open_.begin());
    has_response_begun_ = false;
    // What follows unasked would be taken for the answer to a request that a handler writes now.
    while (following.starts_with("\r\n")) following.remove_prefix(2);
    is_last_ |= open_.empty() && !following.empty() && following != "\r";
    ctx.pass(std::move(last_part));
    if (!ends_after_response_ || ctx.is_removed()) return;
    if (!open_.empty()) return give_up(ctx, unanswered());
    state_ = state::ended;
    ctx.end_input();  // It closes the channel, once the handlers have had the response.
  }

  /// What came before goes first, also in a pause. A handler that takes the error gets the end of the input
  /// next.
  void give_up(context& ctx, const error& cause) {
    state_ = state::ended;
    ctx.pass_input_error(cause);
    ctx.end_input();
  }

  std::size_t max_head_;
  head_parser parser_;
  body_reader body_in_;
  std::vector<open_request> open_;
  state state_ = state::open;
  bool is_last_ = false;  // No more requests may be written.
  bool ends_after_response_ = false;
  bool has_response_begun_ = false;
  bool was_cut_ = false;  // The input's end is not the server's word.
};

}  // namespace detail

client_codec::client_codec(const client_codec_options& options)
    : connection_(std::make_unique<detail::client_connection>(options)) {}
client_codec::client_codec(client_codec&& other) noexcept
    : decoder_driver(other), connection_(std::move(other.connection_)) {}
client_codec::~client_codec() = default;

bool client_codec::is_reusable() const noexcept { return connection_->is_reusable(); }
bool client_codec::has_response_begun() const noexcept { return connection_->has_response_begun(); }

void client_codec::on_error(context& ctx, const error& failure) {
  if (failure == std::errc::connection_reset) connection_->note_cut();
  ctx.pass_error(failure);
}

void client_codec::on_write(context& ctx, request&& whole) {
  if (whole.trailers.empty()) {
    std::optional<std::uint64_t> length = whole.body.size();
    connection_->write_head(ctx, whole, length, std::move(whole.body));
    return;
  }
  whole.has_body = true;
  on_write(ctx, static_cast<request_head&&>(whole));
  on_write(ctx, chain(std::move(whole.body)));
  on_write(ctx, body_end{std::move(whole.trailers)});
}

void client_codec::on_write(context& ctx, request_head&& head) {
  std::optional<std::uint64_t> length = head.has_body ? std::nullopt : std::optional<std::uint64_t>(0);
  const detail::body_writer::framing kind = connection_->write_head(ctx, head, length, {});
  if (head.has_body) connection_->body_out.begin(kind, length.value_or(0));
}

void client_codec::on_write(context& ctx, chain&& piece) {
  connection_->body_out.write(ctx, std::move(piece));
}
void client_codec::on_write(context& ctx, source piece) {
  connection_->body_out.write(ctx, std::move(piece));
}
void client_codec::on_write(context& ctx, body_end end) { connection_->body_out.end(ctx, end.trailers); }

void client_codec::decode_all(context& ctx, bytes& input) { connection_->read(ctx, input); }
void client_codec::forget_input() noexcept { connection_->forget_input(); }
void client_codec::decode_end(context& ctx, bytes& leftover, bool /*is_new*/) {
  leftover = {};
  connection_->end_input(ctx);
}

}  // namespace sluice::http
