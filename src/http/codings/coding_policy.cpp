#include "http/codings/coding_policy.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include <sluice/http/event_stream.hpp>
#include <sluice/loop/loop_local.hpp>

#include "http/codings/codings.hpp"
#include "http/formats/decimal.hpp"
#include "http/messages/vary.hpp"

namespace sluice::http {
namespace {

struct coding_offer {
  compression::compressor make_compressor() const {
    // The default windows of zstd and brotli would cost megabytes for each open stream.
    const compression::format kind = *detail::format_named(name);
    return compression::compressor(
        kind, {.level = level, .window_bits = kind == compression::format::gzip ? 15 : 18});
  }

  std::string_view name;
  std::optional<int> level;
};

std::array<coding_offer, 3> coding_offers(const response_compressor_options& options) noexcept {
  return {{{"zstd", options.zstd_level}, {"br", options.brotli_level}, {"gzip", options.gzip_level}}};
}

coding_offer offer_named(std::string_view name, const response_compressor_options& options) noexcept {
  const std::array<coding_offer, 3> offers = coding_offers(options);
  return *std::ranges::find(offers, name, &coding_offer::name);
}

std::string_view coding_for(const request_head& asked, const response_compressor_options& options) {
  const std::optional<std::string> accepted = asked.headers.joined("Accept-Encoding");
  if (!accepted || asked.method() == "CONNECT") return {};
  std::array<std::string_view, 3> names;
  std::size_t count = 0;
  for (const coding_offer& each : coding_offers(options)) {
    if (each.level) names.at(count++) = each.name;
  }
  // A client that accepts nothing gets the body as it is (RFC 9110, section 12.5.3).
  const std::string_view best = choose_coding(*accepted, std::span(names).first(count)).value_or("identity");
  return best == "identity" ? "" : best;
}

bool forbids_coding(const headers& fields) noexcept {
  return fields.contains("Content-Encoding") || fields.has_item("Cache-Control", "no-transform") ||
         fields.contains("Content-Digest") || fields.contains("Repr-Digest");
}

/// A strong tag promises the very same bytes. The weak form still matches in `If-None-Match`.
std::optional<std::string> weakened_tag(const headers& fields) {
  const std::optional<std::string_view> tag = fields.find("ETag");
  return tag && tag->starts_with('"') ? std::optional("W/" + std::string(*tag)) : std::nullopt;
}

}  // namespace

bool is_compressible(std::string_view content_type) noexcept {
  static constexpr auto endings =
      std::to_array<std::string_view>({"/json", "+json", "/x-ndjson", "/xml", "+xml", "/yaml", "+yaml",
                                       "/javascript", "/x-www-form-urlencoded", "/wasm", "/x-tar", "/ttf",
                                       "/otf", "/bmp", "/vnd.microsoft.icon", "/vnd.apple.mpegurl"});
  const std::string_view type = detail::without_parameters(content_type);
  // Each subscriber would keep a compressor of up to a megabyte for as long as it stays.
  if (equal_ignoring_case(type, event_stream_media_type)) return false;
  return starts_with_ignoring_case(type, "text/") ||
         std::ranges::any_of(endings, [type](std::string_view end) {
           return type.size() > end.size() && equal_ignoring_case(type.substr(type.size() - end.size()), end);
         });
}

namespace detail {

coding_wishes::coding_wishes(const request_head& asked, const response_compressor_options& options)
    : coding(coding_for(asked, options)),
      cached_tags(coding.empty() ? "" : asked.headers.joined("If-None-Match").value_or("")),
      is_head(asked.method() == "HEAD") {}

void check_levels(const response_compressor_options& options) {
  for (const coding_offer& each : coding_offers(options)) (void)each.make_compressor();
}

std::optional<compressed_body> apply_coding(response_head& head, std::optional<std::uint64_t> size,
                                            const coding_wishes& wishes,
                                            const response_compressor_options& options) {
  headers& fields = head.headers;
  if (head.status < 200 || head.status == 204 || head.status == 205 || forbids_coding(fields))
    return std::nullopt;
  if (head.status == 206 || head.status == 304) {
    // These stand for a 200 that may be compressed, and must agree with it (RFC 9110, section 15.4.5).
    vary_by(fields, "Accept-Encoding");
    const std::optional<std::string> weak = head.status == 304 ? weakened_tag(fields) : std::nullopt;
    if (weak && wishes.cached_tags.contains(*weak)) fields.set("ETag", *weak);
    return std::nullopt;
  }

  if (const std::optional<std::string> declared = fields.joined("Content-Length")) {
    const std::optional<std::uint64_t> length = parse_decimal(*declared);
    if (!length || (size && size != length && !wishes.is_head)) return std::nullopt;  // The codec objects.
    size = length;
  }
  if (size && (*size == 0 || *size < options.min_size)) return std::nullopt;
  if (!options.compresses(fields.find("Content-Type").value_or(""))) return std::nullopt;
  vary_by(fields, "Accept-Encoding");
  if (wishes.coding.empty()) return std::nullopt;

  if (const std::optional<std::string> weak = weakened_tag(fields)) fields.set("ETag", *weak);
  fields.remove("Content-Length").remove("Accept-Ranges").add("Content-Encoding", wishes.coding);
  return compressed_body(offer_named(wishes.coding, options).make_compressor(), size);
}

/// Setting a library up costs more than a small body does, so a loop keeps a compressor for each coding.
bytes compress_whole(std::string_view body, const coding_wishes& wishes,
                     const response_compressor_options& options) {
  using by_coding = std::map<std::pair<std::string_view, std::optional<int>>, compression::compressor>;
  const coding_offer offer = offer_named(wishes.coding, options);
  auto& packer = loop_singleton<by_coding>()
                     .try_emplace({offer.name, offer.level}, offer.make_compressor())
                     .first->second;
  try {
    chain out;
    packer.finish(body, out);
    return out.flatten();
  } catch (...) {
    packer.release();  // No other response may get the rest of this one.
    throw;
  }
}

}  // namespace detail
}  // namespace sluice::http
