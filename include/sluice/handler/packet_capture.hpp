#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include <sluice/channel/handler.hpp>
#include <sluice/loop/executor_group.hpp>

namespace sluice {

namespace detail {
class capture_file;
}

/// The bound on the memory of a `packet_capture`.
struct capture_options {
  /// With this much waiting for the file, further traffic is left out, so that a slow disk stops no loop.
  std::size_t max_backlog = std::size_t{64} << 20;
};

/// A pcap file, for Wireshark or tshark, of the bytes that pass a place in any number of pipelines.
///
/// The TCP around them is made up, so a handler behind TLS shows the plain text. A thread of its own writes
/// the file. Any thread may call these. Declare it before the loops, so that it sees their channels end.
class packet_capture {
 public:
  /// Creates the file, for its owner only, or empties it. Throws if it cannot.
  explicit packet_capture(const std::string& path, const capture_options& options = {});

  /// Writes what is waiting. Handlers that are left record nothing more.
  ~packet_capture();

  /// A handler for one channel that was accepted, or that connected. A file takes each connection once.
  std::unique_ptr<handler> server_side() const;
  std::unique_ptr<handler> client_side() const;

  /// Completes when the traffic so far is in the file. It fails if that is not whole: with the error of a
  /// write, which is also logged and ends the capture, or with `errc::queue_full` if any was left out.
  future<void> flush() const;

 private:
  worker thread_;
  std::shared_ptr<detail::capture_file> file_;
};

}  // namespace sluice
