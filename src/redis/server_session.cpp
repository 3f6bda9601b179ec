#include <sluice/redis/server_session.hpp>

#include <algorithm>
#include <expected>

#include "redis/syntax.hpp"

namespace sluice::redis {
namespace {

struct hello_terms {
  std::optional<redis::version> version;
  std::optional<credentials> login;
  std::optional<std::string_view> name;
};

/// The errors are in Redis's words.
std::expected<hello_terms, std::string> terms_of(std::span<const std::string_view> arguments) {
  hello_terms terms;
  if (arguments.empty()) return terms;
  const std::optional<std::int64_t> version = to_integer(arguments.front());
  if (!version) return std::unexpected("ERR Protocol version is not an integer or out of range");
  if (*version != 2 && *version != 3) return std::unexpected("NOPROTO unsupported protocol version");
  terms.version = static_cast<redis::version>(*version);

  for (auto rest = arguments.subspan(1); !rest.empty();) {
    if (equal_ignoring_case(rest[0], "AUTH") && rest.size() >= 3) {
      terms.login = {.user = rest[1], .password = rest[2]};
      rest = rest.subspan(3);
    } else if (equal_ignoring_case(rest[0], "SETNAME") && rest.size() >= 2) {
      if (!std::ranges::all_of(rest[1], [](char each) { return each > ' ' && each <= '~'; }))
        return std::unexpected("ERR Client names cannot contain spaces, newlines or special characters.");
      terms.name = rest[1];
      rest = rest.subspan(2);
    } else {
      return std::unexpected("ERR Syntax error in HELLO option '" +
                             std::string(rest[0].substr(0, detail::most_repeated)) + "'");
    }
  }
  return terms;
}

}  // namespace

void server_session::hello(context& ctx, const command& asked) {
  const auto terms = terms_of(asked.arguments());
  if (!terms) return ctx.write(value::error(terms.error()));
  if (!(terms->login ? log_in(ctx, terms->login) : admit_or_refuse(ctx))) return;
  if (terms->name) client_name_ = *terms->name;
  version_ = terms->version.value_or(version_);
  ctx.write(version_);
  ctx.write(value::map({"server", identity_.name, "version", identity_.version, "proto",
                        static_cast<int>(version_), "id", ctx.channel().id(), "mode", "standalone", "role",
                        "master", "modules", value::array({})}));
}

void server_session::auth(context& ctx, const command& asked) {
  if (asked.size() != 2 && asked.size() != 3) return ctx.write(value::error("ERR syntax error"));
  const credentials given{.user = asked.size() == 3 ? asked[1] : "default", .password = asked.words().back()};
  if (log_in(ctx, given)) ctx.write(value::ok());
}

/// As in Redis, a refusal leaves an earlier login as it was.
bool server_session::log_in(context& ctx, const std::optional<credentials>& given) {
  if (!admit(given)) {
    ctx.write(value::error(given ? "WRONGPASS invalid username-password pair or user is disabled."
                                 : "NOAUTH Authentication required."));
    return false;
  }
  is_admitted_ = true;
  return true;
}

void server_session::on_error(context& ctx, const error& failure) {
  if (!detail::is_protocol_error(failure)) return ctx.pass_error(failure);
  close_with(ctx, value::error("ERR " + failure.message()));
}

void server_session::close_with(context& ctx, value last_reply) {
  ctx.write(std::move(last_reply));
  ctx.close();
}

}  // namespace sluice::redis
