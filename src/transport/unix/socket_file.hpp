#pragma once

#include <memory>
#include <string>

#include <sluice/base/address.hpp>
#include <sluice/base/descriptor.hpp>
#include <sluice/transport/socket_options.hpp>

namespace sluice::detail {

/// The file that binding a unix socket has made. Dropping this removes it, unless another has taken its
/// place. Drop it while the socket is open: until then, no other server takes the file for a stale one.
class socket_file {
 public:
  /// Stands for no file.
  socket_file() noexcept = default;

  /// Binds a unix socket, also in place of a socket's file that nobody is bound to any more. Throws.
  static socket_file bind(int socket, const address& where, const socket_file_options& options,
                          const std::string& doing);

 private:
  struct identity;
  struct remover {
    void operator()(identity* own) const noexcept;
  };

  std::unique_ptr<identity, remover> own_;
};

struct bound_socket {
  descriptor socket;
  bool is_adopted = false;
  socket_file file = {};  // Last, so that it is dropped first.
};

}  // namespace sluice::detail
