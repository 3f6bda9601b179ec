#pragma once

#include <cstdint>

#include <sluice/channel/context.hpp>
#include <sluice/http/messages.hpp>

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

  void begin(framing kind, std::uint64_t length = 0) noexcept {
    framing_ = kind;
    remaining_ = length;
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
  std::uint64_t remaining_ = 0;
};

}  // namespace sluice::http::detail
