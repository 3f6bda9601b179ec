#include "handler/capture_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <sluice/base/log.hpp>

#include "base/system_call.hpp"

namespace sluice::detail {
namespace {

std::size_t charge_of(const tcp_transfer& transfer) {
  constexpr std::size_t bookkeeping_of_a_part = 256;
  return sizeof(transfer) + transfer.data.size() + (transfer.data.part_count() * bookkeeping_of_a_part);
}

}  // namespace

capture_file::capture_file(const std::string& path, std::size_t max_backlog, executor& writer)
    : doing_("capture to " + path),
      max_backlog_(max_backlog),
      unix_time_at_zero_(std::chrono::system_clock::now().time_since_epoch() -
                         writer.now().time_since_epoch()),
      writer_(&writer),
      file_(value_or_throw(
          system_call(::open, path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR),
          doing_)) {
  write_pcap_header(unwritten_);
  writer.execute([this] { write_waiting(); });
}

void capture_file::record(tcp_transfer transfer) {
  std::unique_lock lock(mutex_);
  if (writer_ == nullptr) return;
  if (backlog_ != 0 && backlog_ >= max_backlog_) {
    if (left_out_++ != 0) return;
    lock.unlock();
    return log(log_level::warning, doing_ + ": the file cannot keep up, so traffic is being left out");
  }
  transfer.unix_time = unix_time_at_zero_ + writer_->now().time_since_epoch();
  backlog_ += charge_of(transfer);
  waiting_.push_back(std::move(transfer));
  if (waiting_.size() == 1) writer_->execute([this] { write_waiting(); });
}

void capture_file::stop() {
  const std::scoped_lock lock(mutex_);
  writer_ = nullptr;
}

void capture_file::flush() {
  write_waiting();
  if (failure_) throw *failure_;
  const std::scoped_lock lock(mutex_);
  if (left_out_ == 0) return;
  throw error(errc::queue_full, doing_,
              "the file could not keep up, and lacks " + std::to_string(left_out_) + " events");
}

void capture_file::write_waiting() {
  constexpr std::size_t worth_writing = std::size_t{256} << 10;
  std::unique_lock lock(mutex_);
  std::vector<tcp_transfer> taken = std::exchange(waiting_, {});
  lock.unlock();
  if (failure_) return;

  try {
    for (tcp_transfer& transfer : taken) {
      const std::size_t charge = charge_of(transfer);
      for (bool has_more = true; has_more;) {
        has_more = write_next_packets(unwritten_, transfer);
        if (unwritten_.size() >= worth_writing) write_unwritten();
      }
      const std::scoped_lock counting(mutex_);
      backlog_ -= charge;
    }
    write_unwritten();
  } catch (...) {
    failure_ = error::from_current_exception(doing_);
    stop();
    log(log_level::error, failure_->message());
  }
}

void capture_file::write_unwritten() {
  while (!unwritten_.empty()) {
    const auto written = system_call(::write, file_.get(), unwritten_.data(), unwritten_.size());
    unwritten_.skip(static_cast<std::size_t>(value_or_throw(written, doing_)));
  }
  unwritten_.clear();
}

}  // namespace sluice::detail
