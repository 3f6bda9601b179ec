#include <sluice/http/serve.hpp>

#include <sluice/http/versions.hpp>

namespace sluice::http {

pipeline_builder serve(const router& routes, const server_options& options) {
  check(options);
  return [routes, options](pipeline& handlers) { handlers.add(server_codec(options)).add(routes.handler()); };
}

}  // namespace sluice::http
