#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>

#include <array>
#include <cstddef>
#include <cstring>
#include <memory>
#include <utility>

namespace bench {

namespace asio = boost::asio;
using boost::system::error_code;

// Naming the executor avoids the type-erased one, which would be copied for every operation.
using executor = asio::io_context::executor_type;
using stream = asio::basic_stream_socket<asio::ip::tcp, executor>;

/// One connection: read, answer all that is complete, write once, and read again.
/// It has one operation pending at a time, which owns it, so there is no reference count to pay for.
template <class Service>
class session {
 public:
  explicit session(stream socket) : socket_(std::move(socket)) {}

  static void start(stream socket) { read(std::make_unique<session>(std::move(socket))); }

 private:
  using owner = std::unique_ptr<session>;

  static void read(owner self) {
    session& state = *self;
    if (state.filled_ == state.input_.size()) return;  // The message is too long, so the connection closes.
    state.socket_.async_read_some(asio::buffer(state.input_) + state.filled_,
                                  [self = std::move(self)](error_code error, std::size_t size) mutable {
                                    if (error) return;
                                    self->filled_ += size;
                                    respond(std::move(self));
                                  });
  }

  static void respond(owner self) {
    session& state = *self;
    const auto answer = state.service_.serve({state.input_.data(), state.filled_});
    if (answer.consumed == 0) return read(std::move(self));

    // The default completion condition would split a write at 64 KiB.
    const auto all_at_once = [](error_code error, std::size_t) { return error ? 0 : ~std::size_t{0}; };
    asio::async_write(
        state.socket_, asio::buffer(answer.output), all_at_once,
        [self = std::move(self), consumed = answer.consumed](error_code error, std::size_t) mutable {
          if (error) return;
          self->discard(consumed);
          read(std::move(self));
        });
  }

  void discard(std::size_t size) {
    filled_ -= size;
    std::memmove(input_.data(), input_.data() + size, filled_);
  }

  stream socket_;
  Service service_;
  std::size_t filled_ = 0;
  std::array<char, Service::input_size> input_;  // Left uninitialised, so unused pages never become resident.
};

}  // namespace bench
