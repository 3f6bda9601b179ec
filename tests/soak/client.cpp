#include "soak/client.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <stdexcept>

#include "base/system_call.hpp"
#include "support/eventually.hpp"

namespace sluice::soak {

using std::chrono::steady_clock;

client::client(const address& server) : server_(server), socket_(server.kind()) {
  // Left to itself, the kernel would grow this buffer until no reply had to wait in the server.
  const int size = 128 * 1024;
  detail::value_or_throw(
      detail::system_call(setsockopt, number(), SOL_SOCKET, SO_RCVBUF, &size, socklen_t{sizeof size}),
      "set a receive buffer");
  socket_.connect(server);
}

void client::begin(script next) {
  reads_from_ = steady_clock::now() + next.deaf_for;
  sent_ = received_ = 0;
  script_ = std::move(next);
}

std::optional<script> client::advance(std::span<char> scratch) {
  if (!is_busy()) {
    if (receive(scratch)) fail("bytes or a FIN came unasked");
    return {};
  }
  send_request();
  if (steady_clock::now() < reads_from_ || !read_reply(scratch)) return {};

  const bool awaits_fin = script_->end == ending::half_close || script_->end == ending::server_closes;
  if (awaits_fin && !read_fin(scratch)) return {};
  if (script_->end == ending::reset) socket_.reset();
  return std::exchange(script_, {});
}

void client::check_patience() const {
  if (is_busy() && steady_clock::now() > reads_from_ + test::patience) fail("the server does not answer");
}

void client::send_request() {
  const std::string_view request = script_->request;
  while (sent_ < request.size()) {
    const std::size_t taken = socket_.try_send(request.substr(sent_));
    if (taken == 0) return;
    sent_ += taken;
  }
  if (script_->end == ending::half_close && !std::exchange(sent_fin_, true)) socket_.send_fin();
}

/// Returns whether the reply is whole.
bool client::read_reply(std::span<char> scratch) {
  while (received_ < script_->reply.size()) {
    const std::string_view expected = std::string_view(script_->reply).substr(received_, scratch.size());
    const std::optional<std::string_view> got = receive(scratch.first(expected.size()));
    if (!got) return false;
    if (got->empty()) fail("the FIN came too soon");
    if (!expected.starts_with(*got)) fail("a wrong byte is among the next " + std::to_string(got->size()));
    received_ += got->size();
  }
  return true;
}

bool client::read_fin(std::span<char> scratch) {
  const std::optional<std::string_view> got = receive(scratch);
  if (got && !got->empty()) fail("bytes came in place of the FIN");
  return got.has_value();
}

/// Gives nothing if it would have to wait, and no bytes for a FIN.
std::optional<std::string_view> client::receive(std::span<char> room) {
  const auto count = detail::system_call(recv, number(), room.data(), room.size(), MSG_DONTWAIT);
  if (count) return std::string_view(room.data(), static_cast<std::size_t>(*count));
  if (count.error() == std::errc::resource_unavailable_try_again) return {};
  fail(std::make_error_code(count.error()).message());
}

void client::fail(const std::string& problem) const {
  const std::string doing = is_busy() ? std::string(script_->name) + ", after " + std::to_string(received_) +
                                            " of " + std::to_string(script_->reply.size()) + " bytes"
                                      : "idle";
  throw std::runtime_error("a client of " + server_.to_string() + " (" + doing + "): " + problem);
}

}  // namespace sluice::soak
