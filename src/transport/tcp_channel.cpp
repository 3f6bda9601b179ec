#include "transport/tcp_channel.hpp"

#include "transport/sockets.hpp"

namespace sluice::detail {

tcp_channel& tcp_channel::make(loop_core& loop, counted<channel_settings> settings, channel_role role,
                               descriptor socket, const address& remote) {
  auto* const made = new tcp_channel(loop, std::move(settings), role, remote);
  const system_result<stream*> opened = loop.io()->open_stream(std::move(socket), *made);
  if (!opened) {
    delete made;
    throw error(opened.error(), "poll the connection with " + remote.to_string());
  }
  made->stream_ = *opened;
  return *made;
}

void tcp_channel::send_fin() { sockets().send_fin(stream_->number()); }

system_result<std::size_t> tcp_channel::unacknowledged() const {
  return unacknowledged_bytes(stream_->number());
}

void tcp_channel::close_transport(bool with_reset) {
  if (with_reset) sockets().reset_on_close(stream_->number());
  std::exchange(stream_, nullptr)->close();
}

}  // namespace sluice::detail
