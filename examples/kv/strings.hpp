#pragma once

// The commands of `kv` that use keys. Each returns its reply, and the errors are in Redis's words.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <expected>
#include <limits>
#include <optional>

#include <sluice/redis.hpp>

#include "store.hpp"

namespace kv {

namespace redis = sluice::redis;
using redis::command;
using redis::value;

inline constexpr std::string_view not_an_integer = "ERR value is not an integer or out of range";
inline constexpr std::int64_t largest = std::numeric_limits<std::int64_t>::max();
inline constexpr std::int64_t smallest = std::numeric_limits<std::int64_t>::min();

inline value text_or_null(const item* found) { return found != nullptr ? value(found->text()) : value(); }

inline value get(store& keys, const command& asked) {
  return text_or_null(store::access(keys, asked[1]).find(asked[1]));
}

inline value get_many(store& keys, const command& asked) {
  constexpr std::size_t longest_reply = std::size_t{64} << 20;  // A short command can repeat a long value.
  store::access locked(keys, asked.arguments());
  std::vector<value> found;
  std::size_t size = 0;
  for (const std::string_view key : asked.arguments()) {
    size += found.emplace_back(text_or_null(locked.find(key))).size_hint();
    if (size > longest_reply) return value::error("ERR the reply would be over 64 MiB");
  }
  return value::array(std::move(found));
}

inline value remove(store& keys, const command& asked) {
  store::access locked(keys, asked.arguments());
  return std::ranges::count_if(asked.arguments(), [&](std::string_view key) { return locked.remove(key); });
}

inline value count(store& keys, const command& /*asked*/) { return keys.size(); }

/// INCR, or INCRBY with its step.
inline value increment(store& keys, const command& asked) {
  const std::optional<std::int64_t> step = asked.size() > 2 ? redis::to_integer(asked[2]) : 1;
  store::access locked(keys, asked[1]);
  item* const found = locked.find(asked[1]);
  const std::optional<std::int64_t> old = found != nullptr ? redis::to_integer(found->text()) : 0;
  if (!step || !old) return value::error(not_an_integer);
  if (*step > 0 ? *old > largest - *step : *old < smallest - *step)
    return value::error("ERR increment or decrement would overflow");
  locked.put(asked[1], found, std::to_string(*old + *step));
  return *old + *step;
}

/// `unit` is EX, PX, EXAT or PXAT.
inline std::expected<sluice::time_point, std::string_view> deadline_of(std::string_view unit,
                                                                       std::string_view number) {
  using namespace std::chrono;
  const std::optional<std::int64_t> amount = redis::to_integer(number);
  if (!amount) return std::unexpected(not_an_integer);
  const std::int64_t scale = sluice::equal_ignoring_case(unit.substr(0, 2), "EX") ? 1000 : 1;
  const milliseconds today = floor<milliseconds>(system_clock::now().time_since_epoch());
  const milliseconds start = unit.size() == 2 ? today : 0ms;
  if (*amount <= 0 || *amount > (largest - start.count()) / scale)
    return std::unexpected("ERR invalid expire time in 'set' command");
  return sluice::deadline_after(sluice::executor::current()->now(),
                                start + milliseconds(*amount * scale) - today);
}

/// What may follow SET's key and value.
struct set_options {
  static std::expected<set_options, std::string_view> of(std::span<const std::string_view> words) {
    set_options given;
    std::string_view expiry;
    std::string_view amount;
    for (std::size_t i = 0; i < words.size(); ++i) {
      const auto is = [word = words[i]](auto... names) {
        return (sluice::equal_ignoring_case(word, names) || ...);
      };
      const bool may_expire = expiry.empty() || is(expiry);
      if (is("NX", "XX") && given.must_exist != is("NX")) {
        given.must_exist = is("XX");
      } else if (is("GET")) {
        given.returns_old = true;
      } else if (is("KEEPTTL") && may_expire) {
        expiry = words[i];
        given.deadline = std::nullopt;
      } else if (is("EX", "PX", "EXAT", "PXAT") && may_expire && i + 1 < words.size()) {
        expiry = words[i];
        amount = words[++i];
      } else {
        return std::unexpected("ERR syntax error");
      }
    }
    if (expiry.empty() || !given.deadline) return given;
    const auto deadline = deadline_of(expiry, amount);
    if (!deadline) return std::unexpected(deadline.error());
    given.deadline = *deadline;
    return given;
  }

  std::optional<bool> must_exist;
  bool returns_old = false;
  std::optional<sluice::time_point> deadline = never;  // Without one, the key keeps its own.
};

inline value set(store& keys, const command& asked) {
  const auto given = set_options::of(asked.words().subspan(3));
  if (!given) return value::error(given.error());
  store::access locked(keys, asked[1]);
  item* const found = locked.find(asked[1]);
  const bool is_skipped = given->must_exist == (found == nullptr);
  value reply =
      given->returns_old || is_skipped ? text_or_null(given->returns_old ? found : nullptr) : value::ok();
  if (is_skipped) return reply;

  item& target = locked.put(asked[1], found, asked[2]);
  if (given->deadline) locked.set_deadline(asked[1], target, *given->deadline);
  return reply;
}

}  // namespace kv
