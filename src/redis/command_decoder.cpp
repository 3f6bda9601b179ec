#include <sluice/redis/decoders.hpp>

#include "redis/inline_command.hpp"
#include "redis/syntax.hpp"

namespace sluice::redis {

command_decoder::command_decoder(const decoder_options& options)
    : decoder(detail::scanner::most_input(options)), scanner_(detail::scanner::grammar::commands, options) {}

[[gnu::noinline]] decoded<command> command_decoder::decode(bytes& input) {
  const result<std::size_t> size = scanner_.scan(input);
  if (!size) return size.error();
  if (*size == 0) return need_more;

  result<detail::encoded_command> encoded = input[0] == '*'
                                                ? detail::encoded_command{input.slice(0, *size)}
                                                : detail::encode_inline(input.view().substr(0, *size));
  if (!encoded) return encoded.error();
  command whole(std::move(*encoded));
  // A web page can make a browser post to this port, and the lines of that body would be commands.
  if (input[0] != '*' && (whole.is("POST") || whole.is("Host:")))
    return detail::protocol_error(errc::malformed, "this port does not speak HTTP");
  input.skip(*size);
  if (whole.size() > scanner_.limits().max_elements) return scanner_.too_many_elements();
  if (whole.size() == 0) return need_more;
  return whole;
}

// A run of usual commands goes by in one pass each. The scanner gets whatever that pass declines.
[[gnu::flatten]] void command_decoder::decode_all(context& ctx, bytes& input) {
  const std::size_t most_words = std::min(command::usual_words, scanner_.limits().max_elements);
  const std::size_t most_bytes = scanner_.limits().max_length;
  drive(ctx, input, [&](bytes& rest) -> decoded<command> {
    const std::size_t size_before = rest.size();
    if (scanner_.is_between_messages()) {
      // NOLINTNEXTLINE(bugprone-use-after-move): `take_from` assigns it.
      for (command usual; usual.take_from(rest, most_words, most_bytes);) {
        ctx.pass(std::move(usual));
        if (!ctx.may_deliver()) break;
      }
    }
    return rest.size() == size_before ? decode(rest) : need_more;
  });
}

}  // namespace sluice::redis
