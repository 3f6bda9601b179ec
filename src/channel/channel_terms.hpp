#pragma once

// The small types that a channel's parts share.

#include <cstdint>

#include <sluice/channel/detail/hop.hpp>

#include "channel/inbox.hpp"

namespace sluice::detail {

/// A client drains after the others in a shutdown. A listener has no output.
enum class channel_role : std::uint8_t { accepted, client, listener };

enum class phase : std::uint8_t {
  building,  ///< Handlers are being added, and none is active yet.
  open,
  closing,       ///< Sending the rest, or waiting for the peer to take it.
  releasing,     ///< The transport is closing.
  released,      ///< The transport has closed, and the handlers have not been told.
  tearing_down,  ///< They are being told.
  closed,
};

/// How the output ends. A later one overrides an earlier one.
enum class ending : std::uint8_t { none, half_close, close, failure };

enum class send_state : std::uint8_t { idle, in_flight, awaiting_room };

struct inbox_ticket {
  errand kind;
  context* place = nullptr;
  bool is_piece = false;   ///< Of a write that has passed the limit already.
  bool wakes_loop = true;  ///< Otherwise the caller sees to it that the loop looks.
};

inline constexpr const char* wrong_thread_rule =
    "a context is only for its handler's thread: keep ctx.channel() for use elsewhere";

}  // namespace sluice::detail
