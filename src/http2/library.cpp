#include "http2/library.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include <sluice/base/require.hpp>
#include <sluice/buffer/pooled_memory.hpp>

namespace sluice::http2::detail {
namespace {

void* take_memory(std::size_t size, void* /*data*/) noexcept {
  try {
    return allocate_pooled(size);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void give_memory(void* memory, void* /*data*/) noexcept { free_pooled(memory); }

void* take_zeroed_memory(std::size_t count, std::size_t size, void* data) noexcept {
  void* const memory = __builtin_mul_overflow(count, size, &size) ? nullptr : take_memory(size, data);
  return memory != nullptr ? std::memset(memory, 0, size) : nullptr;
}

void* resize_memory(void* old, std::size_t size, void* data) noexcept {
  void* const memory = take_memory(size, data);
  if (memory == nullptr || old == nullptr) return memory;
  std::memcpy(memory, old, std::min(size, pooled_size(old)));
  free_pooled(old);
  return memory;
}

std::size_t connection_window(const options& limits) noexcept {
  return (limits.max_streams * limits.initial_window) + limits.window_reserve;
}

owned<nghttp2_option> library_options(const options& limits, std::size_t max_head) {
  nghttp2_option* made = nullptr;
  check(nghttp2_option_new(&made));
  nghttp2_option_set_no_auto_window_update(made, 1);
  nghttp2_option_set_no_closed_streams(made, 1);
  nghttp2_option_set_max_outbound_ack(made, limits.max_queued_frames);
  nghttp2_option_set_max_send_header_block_length(made, largest_sent_head);
  constexpr std::size_t spare_continuations = 8;
  nghttp2_option_set_max_continuations(made, spare_continuations + (max_head / 1024));
  // Its own limit misses the resets that a client provokes, and reads the system's clock.
  nghttp2_option_set_stream_reset_rate_limit(made, INT64_MAX, 0);
  return owned<nghttp2_option>(made);
}

void queue_settings(nghttp2_session* session, side ours, const options& limits, std::size_t max_head) {
  const auto number = [](std::size_t value) { return static_cast<std::uint32_t>(value); };
  // A server that keeps no tree of priorities is faster. A client's tree makes its uploads take turns.
  const std::array<nghttp2_settings_entry, 4> settings{
      {{NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, number(limits.max_streams)},
       {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, number(limits.initial_window)},
       {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, number(max_head)},
       ours == side::server ? nghttp2_settings_entry{NGHTTP2_SETTINGS_NO_RFC7540_PRIORITIES, 1}
                            : nghttp2_settings_entry{NGHTTP2_SETTINGS_ENABLE_PUSH, 0}}};
  check(nghttp2_submit_settings(session, NGHTTP2_FLAG_NONE, settings.data(), settings.size()));
  const std::size_t window =
      std::max<std::size_t>(connection_window(limits), NGHTTP2_INITIAL_CONNECTION_WINDOW_SIZE);
  check(nghttp2_session_set_local_window_size(session, NGHTTP2_FLAG_NONE, 0,
                                              static_cast<std::int32_t>(window)));
}

}  // namespace

void check(const options& limits, std::size_t max_head) {
  const auto refuse = [](std::string_view rule) {
    throw error(std::errc::invalid_argument, "make an HTTP/2 codec", rule);
  };
  if (std::min({limits.max_streams, limits.initial_window, limits.max_queued_frames, limits.reset_burst,
                max_head}) == 0) {
    refuse("its limits must be above 0");
  }
  checked_timeout(limits.ping_timeout, "ping_timeout", "make an HTTP/2 codec");
  if (limits.max_window < limits.initial_window) refuse("max_window is below initial_window");
  constexpr std::size_t largest = NGHTTP2_MAX_WINDOW_SIZE;
  if (std::max({limits.max_streams, limits.max_window, limits.window_reserve, max_head}) > largest ||
      connection_window(limits) > largest) {
    refuse("max_streams * initial_window + window_reserve, max_window and max_head must be below 2 GiB");
  }
}

owned<nghttp2_session> make_session(side ours, const nghttp2_session_callbacks& callbacks, void* listener,
                                    const options& limits, std::size_t max_head) {
  nghttp2_mem memory{nullptr, take_memory, give_memory, take_zeroed_memory, resize_memory};
  const auto make = ours == side::server ? nghttp2_session_server_new3 : nghttp2_session_client_new3;
  nghttp2_session* made = nullptr;
  check(make(&made, &callbacks, listener, library_options(limits, max_head).get(), &memory));
  owned<nghttp2_session> session(made);
  queue_settings(made, ours, limits, max_head);
  return session;
}

void throw_library_error(int outcome) {
  if (outcome == NGHTTP2_ERR_NOMEM) throw std::bad_alloc();
  throw error(std::errc::protocol_error, "HTTP/2", nghttp2_strerror(outcome));
}

}  // namespace sluice::http2::detail
