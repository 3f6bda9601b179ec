// A small asynchronous server on Beast. It is here for the time that it takes to compile.

#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>

#include <memory>
#include <utility>

namespace {

namespace http = boost::beast::http;
using boost::asio::ip::tcp;
using boost::beast::error_code;

class session : public std::enable_shared_from_this<session> {
 public:
  explicit session(tcp::socket socket) : socket_(std::move(socket)) {}

  // NOLINTBEGIN(misc-no-recursion): each of the two only starts the other.
  void read() {
    request_ = {};
    http::async_read(socket_, input_, request_, [self = shared_from_this()](error_code failure, std::size_t) {
      if (!failure) self->answer();
    });
  }

 private:
  void answer() {
    response_ = {http::status::ok, request_.version(), "You said: " + request_.body()};
    response_.prepare_payload();
    http::async_write(socket_, response_, [self = shared_from_this()](error_code failure, std::size_t) {
      if (!failure) self->read();
    });
  }
  // NOLINTEND(misc-no-recursion)

  tcp::socket socket_;
  boost::beast::flat_buffer input_;
  http::request<http::string_body> request_;
  http::response<http::string_body> response_;
};

void accept_next(tcp::acceptor& listener) {
  listener.async_accept([&listener](error_code failure, tcp::socket socket) {
    if (!failure) std::make_shared<session>(std::move(socket))->read();
    accept_next(listener);
  });
}

}  // namespace

int main() {
  boost::asio::io_context loop;
  tcp::acceptor listener(loop, {boost::asio::ip::address_v4::loopback(), 7878});
  accept_next(listener);
  loop.run();
}
