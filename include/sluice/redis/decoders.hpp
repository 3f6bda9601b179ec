#pragma once

// A command or a reply that is over a limit is an `errc::too_long` error as soon as that is known. If a
// handler takes the error, the next one arrives intact. Nesting that is too deep, and any `errc::malformed`,
// end the channel.

#include <sluice/codec/decoder.hpp>
#include <sluice/redis/command.hpp>
#include <sluice/redis/detail/scanner.hpp>

namespace sluice::redis {

/// Reads each `command`, as an array of bulk strings or inline with Redis's quoting. Empty ones are skipped.
class command_decoder : public decoder<command> {
 public:
  explicit command_decoder(const decoder_options& options = {});

  decoded<command> decode(bytes& input) final;

 private:
  std::size_t awaited_size(std::string_view /*input*/) const final { return scanner_.known_size(); }
  void decode_all(context& ctx, bytes& input) final;
  void forget_input() noexcept final { scanner_.reset(); }

  detail::scanner scanner_;
};

/// Reads each `value`, in RESP2 or RESP3. Streamed strings and aggregates arrive whole, like the others.
class value_decoder : public decoder<value> {
 public:
  explicit value_decoder(const decoder_options& options = {});

  decoded<value> decode(bytes& input) final;

 private:
  std::size_t awaited_size(std::string_view /*input*/) const final { return scanner_.known_size(); }
  void forget_input() noexcept final { scanner_.reset(); }

  detail::scanner scanner_;
};

}  // namespace sluice::redis
