#pragma once

#include <openssl/rand.h>

#include <sluice/base/error.hpp>

namespace sluice::websocket::detail {

/// A value that no peer can predict.
template <class Plain>
Plain random_value() {
  Plain value;
  if (RAND_bytes(reinterpret_cast<unsigned char*>(&value), sizeof value) != 1) {
    throw error(std::errc::io_error, "get random bytes", "OpenSSL's generator has failed");
  }
  return value;
}

}  // namespace sluice::websocket::detail
