#include "load/http_requests.hpp"

#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>
#include <vector>

#include "load/http.hpp"
#include "load/script.hpp"

namespace bench::http {
namespace {

// More than a branch predictor can learn.
constexpr std::size_t length_of_a_varied_script = 4096;
constexpr std::size_t digits_of_a_route = 4;
constexpr std::size_t digits_of_an_id = 6;

// What Chrome sends to load a page.
constexpr std::string_view browser_fields =
    "Connection: keep-alive\r\n"
    "sec-ch-ua: \"Chromium\";v=\"130\", \"Google Chrome\";v=\"130\", \"Not?A_Brand\";v=\"99\"\r\n"
    "sec-ch-ua-mobile: ?0\r\n"
    "sec-ch-ua-platform: \"Linux\"\r\n"
    "Upgrade-Insecure-Requests: 1\r\n"
    "User-Agent: Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/130.0.0.0 Safari/537.36\r\n"
    "Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,"
    "*/*;q=0.8,application/signed-exchange;v=b3;q=0.7\r\n"
    "Sec-Fetch-Site: none\r\n"
    "Sec-Fetch-Mode: navigate\r\n"
    "Sec-Fetch-User: ?1\r\n"
    "Sec-Fetch-Dest: document\r\n"
    "Accept-Encoding: gzip, deflate, br, zstd\r\n"
    "Accept-Language: en-US,en;q=0.9\r\n"
    "Cookie: session=6f1c9a7e42b8d0355e19c4a7; theme=dark\r\n";

std::string get(const std::string& path, std::string_view more_fields = {}) {
  return "GET " + path + " HTTP/1.1\r\nHost: localhost\r\n" + std::string(more_fields) + "\r\n";
}

/// The reply of each exchange is the body of its response.
protocol asking(const protocol_options& options, expected_response expected,
                const std::function<exchange(std::mt19937&)>& make_exchange,
                std::size_t least_length = usual_script_length) {
  if (!options.echoed) return in_responses(scripted(make_exchange, least_length), std::move(expected));
  const auto make_echo = [&](std::mt19937& random) {
    const std::string request = make_exchange(random).request;
    return exchange{request, request};
  };
  return scripted(make_echo, least_length);
}

protocol repeating(const protocol_options& options, const std::string& request, std::string_view body) {
  return asking(options, {body.size()}, [&](std::mt19937&) { return exchange{request, std::string(body)}; });
}

std::string random_word(std::mt19937& random, std::size_t longest) {
  return random_bytes(random, 1 + random() % longest, 'a', 'z');
}

std::string varied_fields(std::mt19937& random) {
  std::vector<std::string> fields;
  for (const auto line : std::views::split(browser_fields, '\n')) {
    if (!line.empty() && random() % 2 == 0) fields.emplace_back(line.begin(), line.end()).append("\n");
  }
  for (auto left = random() % 5; left > 0; --left) {
    const std::string name = random_word(random, 20);
    fields.push_back("X-" + name + ": " + random_word(random, 120) + "\r\n");
  }
  std::ranges::shuffle(fields, random);
  std::string joined;
  for (const std::string& field : fields) joined += field;
  return joined;
}

std::string random_route(std::mt19937& random, const protocol_options& options) {
  const std::string number = std::to_string(random() % options.routes);
  return std::string(digits_of_a_route - number.size(), '0') + number;
}

}  // namespace

std::string file_path(std::size_t size) { return "/files/" + std::to_string(size) + ".txt"; }

std::string file_text(std::size_t size) {
  std::string letters;
  for (std::size_t i = 0; i < size; ++i) letters += static_cast<char>('a' + i % 26);
  return letters;
}

protocol plaintext(const protocol_options& options) {
  return repeating(options, get("/plaintext"), greeting);
}

protocol browser(const protocol_options& options) {
  return repeating(options, get("/plaintext", browser_fields), greeting);
}

protocol varied(const protocol_options& options) {
  const auto make_exchange = [](std::mt19937& random) {
    const std::string query = random_word(random, 60);
    return exchange{get("/plaintext?q=" + query, varied_fields(random)), std::string(greeting)};
  };
  return asking(options, {greeting.size()}, make_exchange, length_of_a_varied_script);
}

protocol file(const protocol_options& options) {
  return repeating(options, get(file_path(options.size)), file_text(options.size));
}

protocol post(const protocol_options& options) {
  const std::string head =
      "POST /echo HTTP/1.1\r\nHost: localhost\r\nContent-Length: " + std::to_string(options.size) +
      "\r\n\r\n";
  const expected_response expected{options.size, "application/octet-stream", /*may_be_chunked=*/true};
  return asking(options, expected, [&](std::mt19937& random) {
    const std::string body = random_bytes(random, options.size);
    return exchange{head + body, body};
  });
}

protocol fixed_routes(const protocol_options& options) {
  const auto make_exchange = [&](std::mt19937& random) {
    const std::string route = random_route(random, options);
    return exchange{get("/api/things" + route + "/summary"), route};
  };
  return asking(options, {digits_of_a_route}, make_exchange, length_of_a_varied_script);
}

protocol parameter_routes(const protocol_options& options) {
  const auto make_exchange = [&](std::mt19937& random) {
    const std::string route = random_route(random, options);
    const std::string id = random_bytes(random, digits_of_an_id, '0', '9');
    const std::string part = random_bytes(random, digits_of_an_id, '0', '9');
    return exchange{get("/api/things" + route + '/' + id + "/parts/" + part), route + id + part};
  };
  return asking(options, {digits_of_a_route + 2 * digits_of_an_id}, make_exchange, length_of_a_varied_script);
}

}  // namespace bench::http
