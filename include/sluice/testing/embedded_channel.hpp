#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <sluice/channel/channel_options.hpp>
#include <sluice/channel/pipeline.hpp>

namespace sluice::detail {
class embedded_core;
class embedded_loop;
}  // namespace sluice::detail

namespace sluice::testing {

/// How the channel's output has ended, as its peer sees it.
enum class output_end : std::uint8_t { none, fin, reset };

/// An accepted channel with no socket and no thread, for testing handlers. The test plays the peer.
///
/// The pipeline, write queue and life cycle are the real ones. The calling thread becomes the channel's loop,
/// whose clock moves only in `advance`. Embedded channels on one thread share that loop. Every method first
/// or last runs whatever is due.
class embedded_channel {
 public:
  /// Throws what `build` throws.
  explicit embedded_channel(const pipeline_builder& build, const channel_options& options = {});
  embedded_channel(const embedded_channel&) = delete;
  embedded_channel& operator=(const embedded_channel&) = delete;
  ~embedded_channel();

  const sluice::channel& channel() const noexcept { return channel_; }
  sluice::pipeline& pipeline() const noexcept { return channel_.pipeline(); }

  // What the peer does.

  /// One read. Text arrives as `bytes`, and any other message as it is.
  template <class Message>
  void receive(Message&& message) {
    if constexpr (std::convertible_to<Message, std::string_view>) {
      receive(bytes::copy_of(message));
    } else {
      auto&& inbound = detail::as_inbound(std::forward<Message>(message));
      receive_any(detail::refer_to(inbound));
    }
  }
  void receive_fin();
  void receive_reset();

  /// While the peer does not read, output stays in the write queue.
  void set_peer_reading(bool on);

  // What came out. Each of these but `sent_end` takes what it returns.

  /// The bytes that the peer got.
  std::string sent();
  output_end sent_end();

  /// The oldest message that passed the last handler. Throws if it is of another type.
  template <class Message>
  std::optional<Message> next_read() {
    return unwrap<Message>(take_read());
  }

  /// The oldest written message that passed the first handler without becoming bytes.
  template <class Message>
  std::optional<Message> next_written() {
    return unwrap<Message>(take_written());
  }

  /// The oldest error that no handler took. As on any channel, the first one failed it.
  std::optional<error> next_error();

  // The loop.

  /// Runs tasks and due timers, and sends, until nothing is left to do.
  void run();

  /// Moves the clock, and runs each timer at its own time on the way.
  void advance(duration by);

 private:
  template <class Message>
  static std::optional<Message> unwrap(const std::optional<stored_message>& stored) {
    if (!stored) return std::nullopt;
    if (auto* message = stored->get_if<Message>()) return std::move(*message);
    throw error(errc::unhandled_message, "take a " + detail::name_of(typeid(Message)),
                "the next message is a " + stored->type_name());
  }

  detail::embedded_core& core() const noexcept;
  void receive_any(detail::message_ref message);
  std::optional<stored_message> take_read();
  std::optional<stored_message> take_written();

  std::shared_ptr<detail::embedded_loop> loop_;
  sluice::channel channel_;
};

}  // namespace sluice::testing
