#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>

#include <sluice/base/time.hpp>
#include <sluice/codec/decoder.hpp>
#include <sluice/redis/value.hpp>

namespace sluice::redis {

/// Bounds for one command or reply. Past one, it is an `errc::too_long` error.
struct decoder_options {
  /// In bytes, as it is sent.
  std::size_t max_length = default_frame_limit;

  /// An inline command, or a simple string, error or number of any length, without its type and its ending.
  std::size_t max_line = std::size_t{8} << 10;

  /// The words of a command, or the elements of all aggregates in a reply together.
  std::size_t max_elements = std::size_t{1} << 20;

  /// Aggregates inside each other. Values are walked by recursion, so it must not be over 1,024.
  std::size_t max_depth = 64;
};

/// For a `server_codec`.
struct server_options {
  decoder_options commands = {};

  /// With this much output queued, commands wait for as long as the client takes replies.
  std::size_t pace_above = std::size_t{16} << 20;

  /// A client that takes none for this long may be writing all before it reads. Its commands then go on, and
  /// `channel_options::write_limit` is the bound.
  duration pace_timeout = std::chrono::seconds(1);

  /// What may wait for the end of a streamed reply: the reply itself in RESP2, and any pushes.
  std::size_t max_gathered = default_frame_limit;
};

/// For a `client`: its greeting, and the limits of its calls.
struct client_options {
  /// RESP3 needs Redis 6 or later.
  redis::version version = redis::version::resp3;

  /// With a password the client logs in: as `user`, or as the default user if that is empty.
  std::string user = {};
  std::optional<std::string> password = {};

  /// The connection's name in CLIENT LIST.
  std::string name = {};
  unsigned database = 0;

  /// From a call to its reply.
  duration timeout = std::chrono::seconds(30);

  /// The most calls that may wait for replies. A batch is one.
  std::size_t max_calls = std::size_t{64} << 10;

  decoder_options replies = {};
};

}  // namespace sluice::redis
