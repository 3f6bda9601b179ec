#pragma once

// The messages as bytes. It knows no I/O, and no order among them.

#include <cstddef>
#include <optional>

#include <sluice/buffer/buffer.hpp>
#include <sluice/socks/messages.hpp>

namespace sluice::socks::wire {

/// A login. Every length in the protocol is one byte, so nothing can be longer.
inline constexpr std::size_t longest_message = 513;

// Each of these takes one from the front, or nothing if it is not whole yet. Bad input throws as soon as that
// is known, and is not quoted.

std::optional<greeting> take_greeting(bytes& input);
std::optional<method_choice> take_method_choice(bytes& input);
std::optional<login> take_login(bytes& input);
std::optional<login_verdict> take_login_verdict(bytes& input);
std::optional<reply> take_reply(bytes& input);

/// These two throw `std::errc::address_family_not_supported` for an unknown type of address, and
/// `no_such_name` for a name that is not valid.
std::optional<request> take_request(bytes& input);
std::optional<endpoint> take_endpoint(bytes& input);

/// A reply's code, which is known before the rest.
std::optional<reply_code> peek_reply_code(const bytes& input);

// These throw `std::errc::invalid_argument` for what the protocol cannot say.

buffer encode(const greeting& offer);
buffer encode(method_choice choice);
buffer encode(const login& credentials);
buffer encode(login_verdict verdict);
buffer encode(const request& asked);
buffer encode(const reply& answer);
void write_endpoint(buffer& out, const endpoint& where);

}  // namespace sluice::socks::wire
