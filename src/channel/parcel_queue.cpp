#include "channel/parcel_queue.hpp"

#include <algorithm>

#include <sluice/base/require.hpp>
#include <sluice/channel/channel_driver.hpp>

namespace sluice {

const any_message* outgoing_messages::at(std::size_t index) const noexcept {
  const detail::parcel_queue::parcel* const found = queue_->at(index);
  return found != nullptr ? &found->message : nullptr;
}

void outgoing_messages::pop() {
  require(at(0) != nullptr, "a driver popped a message that was not there");
  queue_->consume(queue_->at(0)->length);
}

void outgoing_messages::drop(const error& cause) {
  require(at(0) != nullptr, "a driver dropped a message that was not there");
  queue_->drop(cause);
}

namespace detail {

void parcel_queue::push(message_ref message, std::uint64_t length) {
  add(message, std::max<std::uint64_t>(length, 1), false);
}

void parcel_queue::push_stream(chain data) {
  while (!data.empty()) {
    chain own = data.take_part();
    add(refer_to(own), own.size(), true);
  }
}

void parcel_queue::add(message_ref message, std::uint64_t length, bool is_stream) {
  if (!parcels_) parcels_ = std::make_unique<std::deque<parcel>>();
  const std::size_t cost = any_message(message).size_hint() + sizeof(parcel) + sizeof(block);
  parcels_->push_back(
      {.message = stored_message(message), .length = length, .charge = cost, .is_stream = is_stream});
  length_ += length;
  charge_.store(charge() + cost, std::memory_order_relaxed);
}

chain parcel_queue::take_stream() {
  chain taken;
  while (!empty() && parcels_->front().is_stream) {
    taken.append(std::move(*parcels_->front().message.get_if<chain>()));
    pop();
  }
  return taken;
}

void parcel_queue::clear() noexcept {
  while (!empty()) pop();
}

parcel_queue::parcel* parcel_queue::at(std::size_t index) noexcept {
  if (empty() || index >= parcels_->size()) return nullptr;
  while (known_parcels_ <= index && !(*parcels_)[known_parcels_].is_stream) ++known_parcels_;
  return index < known_parcels_ ? &(*parcels_)[index] : nullptr;
}

void parcel_queue::consume(std::uint64_t count) {
  gone_ += count;
  if (count == parcels_->front().length) return pop();
  parcels_->front().length -= count;
  length_ -= count;
}

void parcel_queue::drop(const error& cause) {
  consume(parcels_->front().length);
  failures_.push_back({.end = gone_, .cause = cause});
}

void parcel_queue::pop() noexcept {
  // The message ends last, because its destructor is the user's and may write.
  const parcel oldest = std::move(parcels_->front());
  parcels_->pop_front();
  known_parcels_ -= std::min<std::size_t>(known_parcels_, 1);
  length_ -= oldest.length;
  charge_.store(charge() - oldest.charge, std::memory_order_relaxed);
}

}  // namespace detail
}  // namespace sluice
