#include "websocket/extensions.hpp"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include <sluice/http/field_syntax.hpp>
#include <sluice/http/field_value.hpp>

#include "websocket/window_bits.hpp"

namespace sluice::websocket::detail {
namespace {

constexpr std::string_view deflate_name = "permessage-deflate";

struct parameter {
  std::string_view name;
  std::optional<std::string> value;
};

struct extension {
  std::string_view name;
  std::vector<parameter> parameters;
};

/// One offer or answer of permessage-deflate, with only what it spells out.
struct stated_terms {
  bool server_no_context_takeover = false;
  bool client_no_context_takeover = false;
  std::optional<int> server_max_window_bits = {};
  std::optional<int> client_max_window_bits = {};
};

std::unexpected<error> bad_extensions(std::string_view cause) {
  return std::unexpected(error(errc::malformed, "read Sec-WebSocket-Extensions", cause));
}

/// The trimmed parts between separators, empty ones too. There is at least one.
std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.push_back(http::trim_blanks(text.substr(0, end)));
  }
  return parts;
}

std::string unquoted(std::string_view value) {
  if (value.size() < 2 || !value.starts_with('"') || !value.ends_with('"')) return std::string(value);
  std::string plain;
  for (std::size_t at = 1; at + 1 < value.size(); ++at) plain += value[value[at] == '\\' ? ++at : at];
  return plain;
}

std::optional<parameter> parse_parameter(std::string_view text) {
  const std::vector<std::string_view> sides = split(text, '=');
  if (sides.size() > 2 || !http::is_token(sides[0])) return std::nullopt;
  if (sides.size() == 1) return parameter{sides[0], std::nullopt};
  std::string value = unquoted(sides[1]);
  if (!http::is_token(value)) return std::nullopt;
  return parameter{sides[0], std::move(value)};
}

/// Even a quoted value must be a token (RFC 6455, section 9.1), so no separator can hide in one.
result<std::vector<extension>> parse_extensions(std::string_view header) {
  std::vector<extension> all;
  for (const std::string_view element : http::list_items(header)) {
    const std::vector<std::string_view> parts = split(element, ';');
    if (!http::is_token(parts[0])) return bad_extensions("an extension's name is not a token");
    extension& added = all.emplace_back(extension{parts[0], {}});
    for (const std::string_view text : std::span(parts).subspan(1)) {
      std::optional<parameter> parsed = parse_parameter(text);
      if (!parsed) return bad_extensions("a parameter is not a token, or two with '=' between them");
      added.parameters.push_back(std::move(*parsed));
    }
  }
  return all;
}

// These three return false for a value that is wrong, and for a repeated parameter.

bool read_flag(bool& flag, const std::optional<std::string>& value) {
  return !value && !std::exchange(flag, true);
}

bool read_bits(std::optional<int>& bits, const std::optional<std::string>& value) {
  for (int each = fewest_window_bits; each <= most_window_bits; ++each) {
    if (value == std::to_string(each)) return !std::exchange(bits, each);
  }
  return false;
}

bool read_term(stated_terms& terms, const parameter& given, bool is_offer) {
  const auto& [name, value] = given;
  if (name == "server_no_context_takeover") return read_flag(terms.server_no_context_takeover, value);
  if (name == "client_no_context_takeover") return read_flag(terms.client_no_context_takeover, value);
  if (name == "server_max_window_bits") return read_bits(terms.server_max_window_bits, value);
  if (name != "client_max_window_bits") return false;
  // With no value, a client says that it can keep to any window.
  return read_bits(terms.client_max_window_bits, is_offer ? value.value_or("15") : value);
}

std::optional<stated_terms> deflate_terms_in(const extension& listed, bool is_offer) {
  stated_terms terms;
  const auto is_valid = [&](const parameter& each) { return read_term(terms, each, is_offer); };
  if (listed.name != deflate_name || !std::ranges::all_of(listed.parameters, is_valid)) return std::nullopt;
  return terms;
}

/// The stricter of each.
deflate_parameters combine(const stated_terms& stated, const deflate_parameters& wishes) {
  return {
      .server_no_context_takeover = stated.server_no_context_takeover || wishes.server_no_context_takeover,
      .client_no_context_takeover = stated.client_no_context_takeover || wishes.client_no_context_takeover,
      .server_max_window_bits =
          std::min(stated.server_max_window_bits.value_or(most_window_bits), wishes.server_max_window_bits),
      .client_max_window_bits =
          std::min(stated.client_max_window_bits.value_or(most_window_bits), wishes.client_max_window_bits)};
}

/// Leaves out the defaults.
std::string spell(const deflate_parameters& terms) {
  std::string text(deflate_name);
  if (terms.server_no_context_takeover) text += "; server_no_context_takeover";
  if (terms.client_no_context_takeover) text += "; client_no_context_takeover";
  if (terms.server_max_window_bits != most_window_bits) {
    text += "; server_max_window_bits=" + std::to_string(terms.server_max_window_bits);
  }
  if (terms.client_max_window_bits != most_window_bits) {
    text += "; client_max_window_bits=" + std::to_string(terms.client_max_window_bits);
  }
  return text;
}

deflate_answer answer_offer(const stated_terms& offer, const deflate_parameters& wishes) {
  deflate_parameters agreed = combine(offer, wishes);
  if (!offer.client_max_window_bits) agreed.client_max_window_bits = most_window_bits;
  // A window that the client has asked for must be confirmed, even if it is the default.
  const bool confirms = offer.server_max_window_bits && agreed.server_max_window_bits == most_window_bits;
  return {.agreed = agreed, .header = spell(agreed) + (confirms ? "; server_max_window_bits=15" : "")};
}

}  // namespace

std::string offer_deflate(const deflate_parameters& wishes) {
  check_window_bits(wishes);
  return spell(wishes) +
         (wishes.client_max_window_bits == most_window_bits ? "; client_max_window_bits" : "");
}

result<std::optional<deflate_answer>> answer_extensions(std::string_view offers,
                                                        const deflate_parameters& wishes) {
  check_window_bits(wishes);
  const result<std::vector<extension>> listed = parse_extensions(offers);
  if (!listed) return std::unexpected(listed.error());
  for (const extension& each : *listed) {
    if (const auto offer = deflate_terms_in(each, true)) return answer_offer(*offer, wishes);
  }
  return std::nullopt;
}

result<std::optional<deflate_parameters>> accept_extensions(std::string_view answer,
                                                            const std::optional<deflate_parameters>& wishes) {
  if (wishes) check_window_bits(*wishes);
  const result<std::vector<extension>> listed = parse_extensions(answer);
  if (!listed) return std::unexpected(listed.error());
  if (listed->empty()) return std::nullopt;
  if (!wishes || listed->size() > 1 || listed->front().name != deflate_name) {
    return bad_extensions("it names an extension that was not offered");
  }
  const std::optional<stated_terms> terms = deflate_terms_in(listed->front(), false);
  if (!terms) return bad_extensions("a parameter is unknown, repeated or out of range");
  if ((wishes->server_no_context_takeover && !terms->server_no_context_takeover) ||
      wishes->server_max_window_bits < terms->server_max_window_bits.value_or(most_window_bits)) {
    return bad_extensions("the server keeps more of a window than the offer allows");
  }
  return combine(*terms, *wishes);
}

}  // namespace sluice::websocket::detail
