#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include <sluice/base/error.hpp>
#include <sluice/buffer/chain.hpp>
#include <sluice/channel/message.hpp>

namespace sluice::detail {

/// Output that a transport takes as it is, such as a file or a datagram, and the bytes that were written
/// between and behind those. All of it follows what the write queue holds.
class parcel_queue {
 public:
  struct parcel {
    stored_message message;
    std::uint64_t length;  ///< What is left of its share of the stream's positions. It is never 0.
    std::size_t charge;
    bool is_stream;  ///< A `chain` that goes to the write queue when its turn comes.
  };

  struct failure {
    std::uint64_t end;  ///< Counted from where the queue began at the last `take_gone`.
    error cause;
  };

  bool empty() const noexcept { return length_ == 0; }
  std::uint64_t length() const noexcept { return length_; }

  /// Any thread may ask.
  std::size_t charge() const noexcept { return charge_.load(std::memory_order_relaxed); }

  void push(message_ref message, std::uint64_t length);
  void push_stream(chain data);

  /// The bytes at the front, if they are no parcel.
  chain take_stream();
  void clear() noexcept;

  // For the transport.

  /// Null past the last parcel before any stream bytes.
  parcel* at(std::size_t index) noexcept;

  /// So much of the oldest has been sent.
  void consume(std::uint64_t count);
  void drop(const error& cause);

  /// What the transport has done since the last call.
  std::uint64_t take_gone() noexcept { return std::exchange(gone_, 0); }
  std::vector<failure> take_failures() noexcept { return std::exchange(failures_, {}); }

 private:
  void add(message_ref message, std::uint64_t length, bool is_stream);
  void pop() noexcept;

  std::unique_ptr<std::deque<parcel>> parcels_;  // An empty deque would cost half a kilobyte.
  std::uint64_t length_ = 0;
  std::atomic<std::size_t> charge_ = 0;
  std::size_t known_parcels_ = 0;  // So many at the front are no stream bytes.
  std::uint64_t gone_ = 0;
  std::vector<failure> failures_;
};

}  // namespace sluice::detail
