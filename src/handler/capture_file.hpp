#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <sluice/base/descriptor.hpp>
#include <sluice/loop/executor.hpp>

#include "handler/pcap_format.hpp"

namespace sluice::detail {

/// Takes transfers from any thread, and has `writer` turn them into packets and write those.
class capture_file {
 public:
  /// It must outlive the writer's tasks.
  capture_file(const std::string& path, std::size_t max_backlog, executor& writer);

  /// Never waits for the file.
  void record(tcp_transfer transfer);

  /// Later transfers are ignored, and the writer gets no more tasks.
  void stop();

  /// For the writer. Throws unless all that was recorded is in the file.
  void flush();

 private:
  void write_waiting();
  void write_unwritten();

  const std::string doing_;
  const std::size_t max_backlog_;
  const std::chrono::nanoseconds unix_time_at_zero_;  // Of the writer's clock, which never goes back.

  std::mutex mutex_;
  executor* writer_;  // Null once stopped.
  std::vector<tcp_transfer> waiting_;
  std::size_t backlog_ = 0;
  std::uint64_t left_out_ = 0;

  // The writer's own.
  descriptor file_;
  buffer unwritten_;
  std::optional<error> failure_;
};

}  // namespace sluice::detail
