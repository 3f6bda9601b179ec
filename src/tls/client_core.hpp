#pragma once

#include <cstdint>

#include "tls/engine.hpp"
#include "tls/session_cache.hpp"

namespace sluice::tls::detail {

/// What a client has read from its files at one time, and the sessions that rest on that.
struct client_credentials {
  explicit client_credentials(std::size_t max_cached_sessions) : sessions(max_cached_sessions) {}

  std::vector<identity> own;  ///< One at most.
  std::optional<trusted_authorities> trusted;
  session_cache sessions;
};

class client_core final : public context_core, public std::enable_shared_from_this<client_core> {
 public:
  explicit client_core(client_options options);

  void reload();
  std::unique_ptr<engine> make_engine(std::string_view name, std::uint16_t port) const;

 private:
  class client_engine;

  const client_options options_;
  std::mutex reloading_;  // So that older files never replace newer ones.
  published<client_credentials> credentials_;
};

}  // namespace sluice::tls::detail
