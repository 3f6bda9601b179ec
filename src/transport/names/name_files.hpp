#pragma once

// The system's files about names. c-ares 1.18 cannot be given a hosts file, and applies search domains to
// each family by itself, so that a name's IPv4 and IPv6 addresses could be those of two hosts.

#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include <sluice/transport/dns_resolver.hpp>

namespace sluice::detail {

/// It is read on first use, and again when it has changed. For any thread.
class hosts_file {
 public:
  explicit hosts_file(const std::string& path) : path_(path) {}

  /// Of both families, with port 0.
  resolver::addresses find(const std::string& name);

 private:
  using stamp = std::pair<std::filesystem::file_time_type, std::uintmax_t>;

  void refresh();

  const std::filesystem::path path_;
  std::mutex mutex_;
  stamp read_at_;
  std::map<std::string, resolver::addresses> table_;
};

/// The full names that `name` may stand for, in the order of resolv.conf(5), each with a final dot.
std::vector<std::string> search_list(const std::string& name, const dns_options& options);

}  // namespace sluice::detail
