#include "soak/script.hpp"

#include <array>
#include <chrono>

#include "soak/protocol.hpp"
#include "support/peer.hpp"

namespace sluice::soak {
namespace {

std::string framed(std::string_view body) {
  std::string frame;
  for (const int shift : {24, 16, 8, 0}) frame += static_cast<char>(body.size() >> shift);
  frame += body;
  return frame;
}

}  // namespace

script_writer::script_writer(std::uint64_t seed)
    : random_(seed), noise_(test::patterned_bytes(4 * longest_body, seed)) {}

script script_writer::everyday() {
  struct choice {
    std::size_t per_thousand;
    script (script_writer::*write)();
  };
  constexpr std::array<choice, 7> unusual{{{15, &script_writer::half_close},
                                           {10, &script_writer::server_closes_unread},
                                           {10, &script_writer::client_closes_unread},
                                           {5, &script_writer::large_message},
                                           {3, &script_writer::reset_in_mid_write},
                                           {2, &script_writer::too_long_frame},
                                           {2, &script_writer::stall}}};
  std::size_t drawn = between(0, 999);
  for (const choice& each : unusual) {
    if (drawn < each.per_thousand) return (this->*each.write)();
    drawn -= each.per_thousand;
  }
  return small_messages();
}

script script_writer::burst(duration length) {
  return echoed({.name = "parts of the burst", .deaf_for = length}, 2, longest_body / 2, longest_body);
}

script script_writer::half_close() {
  return echoed({.name = "half-closes", .end = ending::half_close}, between(0, 4), 0, 2000);
}

script script_writer::small_messages() { return echoed({.name = "small messages"}, between(1, 4), 0, 300); }

script script_writer::large_message() { return echoed({.name = "large messages"}, 1, 4096, longest_body); }

script script_writer::too_long_frame() {
  return echoed({.name = "too-long frames",
                 .request = framed(any_body(longest_body + between(1, 1000))),
                 .reply = framed(too_long_reply)},
                1, 0, 300);
}

script script_writer::stall() {
  return echoed({.name = "peers that stop reading", .deaf_for = std::chrono::seconds(1)}, 100, 0, 20'000);
}

script script_writer::server_closes_unread() {
  script made = echoed({.name = "server closes with unread input", .end = ending::server_closes}, 2, 0, 2000);
  made.request += framed(goodbye) + framed("unanswered") + framed(any_body(between(0, 50'000)));
  made.reply += framed(goodbye);
  return made;
}

script script_writer::client_closes_unread() {
  script made = echoed({.name = "client closes with unread input", .end = ending::close}, 1, 100, 2000);
  made.reply.resize(50);
  return made;
}

script script_writer::reset_in_mid_write() {
  script made = echoed({.name = "resets in mid-write", .end = ending::reset}, 1, longest_body, longest_body);
  made.reply.resize(between(1, 100'000));
  return made;
}

std::size_t script_writer::between(std::size_t least, std::size_t most) {
  return std::uniform_int_distribution(least, most)(random_);
}

std::string_view script_writer::any_body(std::size_t size) {
  return std::string_view(noise_).substr(between(0, noise_.size() - size), size);
}

/// Adds frames that must come back.
script script_writer::echoed(script begun, std::size_t frames, std::size_t least_size,
                             std::size_t most_size) {
  for (; frames != 0; --frames) {
    const std::string frame = framed(any_body(between(least_size, most_size)));
    begun.request += frame;
    begun.reply += frame;
  }
  return begun;
}

}  // namespace sluice::soak
