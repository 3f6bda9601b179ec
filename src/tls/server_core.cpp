#include "tls/server_core.hpp"

#include <algorithm>

namespace sluice::tls {
namespace detail {
namespace {

std::vector<std::string> host_names_of(const identity& any) {
  std::vector<std::string> names = any.leaf().names();
  if (names.empty()) names.push_back(any.leaf().common_name());
  std::ranges::transform(names, names.begin(), canonical_name);
  std::ranges::sort(names);
  return names;
}

}  // namespace

const std::vector<identity>* server_credentials::find(const std::string& name) const {
  auto found = by_name.find(name);
  if (const std::size_t dot = name.find('.'); found == by_name.end() && dot != std::string::npos) {
    found = by_name.find('*' + name.substr(dot));
  }
  return found != by_name.end() ? &found->second : nullptr;
}

server_core::server_core(server_options options)
    : context_core(TLS_server_method(), options),
      options_(std::move(options)),
      ticket_keys_(options_.ticket_lifetime) {
  set_callbacks();
  set_up_tickets();
  if (options_.setup) options_.setup(native());
  reload(std::nullopt);
}

/// Tickets need no memory here for each session. A resumed session gets a new one, so one will do.
void server_core::set_up_tickets() {
  const long seconds = std::chrono::ceil<std::chrono::seconds>(options_.ticket_lifetime).count();
  if (seconds <= 0) throw error(std::errc::invalid_argument, "set up TLS", "ticket_lifetime must be above 0");
  SSL_CTX_set_timeout(native(), seconds);
  SSL_CTX_set_session_cache_mode(native(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(native(), options_.resume_sessions ? 1 : 0);
  if (!options_.resume_sessions) SSL_CTX_set_options(native(), SSL_OP_NO_TICKET);
}

void server_core::reload(std::optional<std::vector<identity_source>> identities) {
  const std::scoped_lock lock(reloading_);
  const std::vector<identity_source>& sources = identities ? *identities : options_.identities;
  if (sources.empty() && !options_.find_identity && SSL_CTX_get0_certificate(native()) == nullptr) {
    throw error(errc::bad_file, "set up TLS", "a server needs a certificate");
  }
  const std::shared_ptr<const server_credentials> current = credentials_.get();
  auto next = std::make_shared<server_credentials>();
  for (const identity_source& source : sources) {
    const identity& loaded = next->all.emplace_back(current ? load(source, current->all) : load(source, {}));
    const std::vector<std::string> names = host_names_of(loaded);
    for (const std::string& name : names) next->by_name[name].push_back(loaded);
    if (names == host_names_of(next->all.front())) next->by_default.push_back(loaded);
  }
  if (options_.trust) next->trusted.emplace(options_.trust);
  if (identities) options_.identities = std::move(*identities);
  credentials_.set(std::move(next));
}

}  // namespace detail

server_context::server_context(server_options options)
    : core_(std::make_shared<detail::server_core>(std::move(options))) {}

void server_context::reload() const { core_->reload(std::nullopt); }
void server_context::reload(std::vector<identity_source> identities) const {
  core_->reload(std::move(identities));
}

}  // namespace sluice::tls
