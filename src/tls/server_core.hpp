#pragma once

#include <optional>
#include <unordered_map>

#include "tls/engine.hpp"
#include "tls/ticket_keys.hpp"

namespace sluice::tls::detail {

/// What a server has read from its files at one time.
struct server_credentials {
  /// Those with that very name, or else with a wildcard for it, or else null.
  const std::vector<identity>* find(const std::string& name) const;

  std::vector<identity> all;
  std::vector<identity> by_default;
  std::unordered_map<std::string, std::vector<identity>> by_name;
  std::optional<trusted_authorities> trusted;
};

class server_core final : public context_core, public std::enable_shared_from_this<server_core> {
 public:
  explicit server_core(server_options options);

  void reload(std::optional<std::vector<identity_source>> identities);
  std::unique_ptr<engine> make_engine() const;

 private:
  class server_engine;

  void set_callbacks();
  void set_up_tickets();

  server_options options_;
  std::mutex reloading_;  // Guards `options_.identities`.
  published<const server_credentials> credentials_;
  mutable ticket_keys ticket_keys_;
};

}  // namespace sluice::tls::detail
