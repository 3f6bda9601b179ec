#include "load/redis.hpp"

#include <algorithm>
#include <initializer_list>
#include <utility>
#include <vector>

#include "load/opening.hpp"
#include "load/script.hpp"

namespace bench::redis {
namespace {

constexpr std::size_t keys_of_a_connection = 2'000;
constexpr std::size_t first_key = 1'000'000'000;  // So that all keys are of one length.

std::string bulk_string(std::string_view text) {
  return ('$' + std::to_string(text.size())).append("\r\n").append(text).append("\r\n");
}

std::string command(std::initializer_list<std::string_view> words) {
  std::string encoded = '*' + std::to_string(words.size()) + "\r\n";
  for (const std::string_view word : words) encoded += bulk_string(word);
  return encoded;
}

exchange read_key(std::string_view key, std::string_view value) {
  return {command({"GET", key}), bulk_string(value)};
}

exchange write_key(std::string_view key, std::string_view value) {
  return {command({"SET", key, value}), "+OK\r\n"};
}

protocol over_stored_keys(std::size_t value_size, exchange (*use)(std::string_view, std::string_view)) {
  return [value_size, use, next_key = first_key, random = std::mt19937()]() mutable {
    exchange storing;
    std::vector<exchange> uses;
    while (uses.size() < keys_of_a_connection) {
      const std::string key = "key:" + std::to_string(next_key++);
      const std::string value = random_bytes(random, value_size);
      storing += write_key(key, value);
      uses.push_back(use(key, value));
    }
    // In the order of their storing, a server's entries would be neighbours in memory.
    std::ranges::shuffle(uses, random);
    return after_opening(std::move(storing), scripted(uses)());
  };
}

}  // namespace

protocol get(const protocol_options& options) { return over_stored_keys(options.size, read_key); }

protocol set(const protocol_options& options) { return over_stored_keys(options.size, write_key); }

protocol echo(const protocol_options& options) {
  return scripted([size = options.size](std::mt19937& random) {
    const std::string value = random_bytes(random, size);
    return exchange{command({"ECHO", value}), bulk_string(value)};
  });
}

}  // namespace bench::redis
