#pragma once

#include <cstdint>

#include <sluice/channel/context.hpp>
#include <sluice/http/versions.hpp>

namespace sluice::http::detail {

/// Frames the pieces of a body. A write that does not fit the head throws.
class body_writer {
 public:
  enum class framing : std::uint8_t {
    outside,  ///< No body is under way.
    dropped,  ///< As for HEAD.
    counted,
    chunked,
    bare,  ///< The connection's end is the body's, or it speaks another protocol now.
  };

  /// For a body that is to be sent, and has no known length, `otherwise` says how.
  static framing framing_for(const body_plan& plan, framing otherwise = framing::chunked) noexcept {
    if (!plan.is_sent) return framing::dropped;
    return plan.length ? framing::counted : otherwise;
  }

  void begin(framing kind, std::uint64_t length = 0) noexcept {
    framing_ = kind;
    counted_ = kind == framing::counted ? length_check(length) : length_check();
  }

  bool is_writing() const noexcept { return framing_ != framing::outside; }

  void write(context& ctx, chain piece);

  /// One that is no file must make up all the rest of a counted body, since its length shows only later.
  void write(context& ctx, source piece);
  void end(context& ctx, const headers& trailers);

  /// Writes what is left in it, and ends.
  void write_rest(context& ctx, response& whole);

  /// Throws if a body is under way.
  void require_outside(std::string_view doing) const {
    if (is_writing()) throw error(errc::truncated, doing, "a body has had no http::body_end");
  }

 private:
  /// Returns whether the piece is to be sent.
  bool admit(std::uint64_t size);

  framing framing_ = framing::outside;
  length_check counted_;
};

}  // namespace sluice::http::detail
