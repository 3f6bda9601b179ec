#include "transport/names/name_files.hpp"

#include <algorithm>
#include <cstdio>
#include <iterator>
#include <memory>
#include <span>
#include <sstream>

#include "base/text.hpp"
#include "transport/names/host_name.hpp"

namespace sluice::detail {
namespace {

/// Not through `std::ifstream`, whose descriptor a child process could inherit. Throws unless the file is
/// read, missing or forbidden: a name must not go to the servers because descriptors have run out.
std::string contents_of(const std::string& path) {
  const auto close = [](std::FILE* open) { (void)std::fclose(open); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "re"));
  if (!file && (errno == ENOENT || errno == EACCES)) return {};
  if (!file) throw error(static_cast<std::errc>(errno), "read " + path);
  std::string contents;
  std::array<char, 4096> piece{};
  while (const std::size_t count = std::fread(piece.data(), 1, piece.size(), file.get())) {
    contents.append(piece.data(), count);
  }
  return contents;
}

/// Calls `visit` with the first word of each line and with the others, comments aside.
template <class Visit>
void for_each_line(const std::string& path, Visit visit) {
  std::istringstream lines(contents_of(path));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream text(line.substr(0, line.find_first_of("#;")));
    const std::vector<std::string> words(std::istream_iterator<std::string>(text), {});
    if (!words.empty()) visit(words.front(), std::span(words).subspan(1));
  }
}

struct search_rules {
  std::vector<std::string> domains;

  /// A name with this many dots is tried as it is before the domains, and else after them.
  std::ptrdiff_t enough_dots = 1;
};

search_rules read_search_rules(const std::string& path) {
  search_rules rules;
  for_each_line(path, [&](const std::string& keyword, std::span<const std::string> values) {
    if (keyword == "search" || keyword == "domain") rules.domains.assign(values.begin(), values.end());
    if (keyword != "options") return;
    for (const std::string_view option : values) {
      constexpr std::string_view prefix = "ndots:";
      if (!option.starts_with(prefix)) continue;
      rules.enough_dots = parse_number<std::ptrdiff_t>(option.substr(prefix.size())).value_or(1);
    }
  });
  return rules;
}

}  // namespace

resolver::addresses hosts_file::find(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  refresh();
  const auto known = table_.find(table_key(name));
  return known != table_.end() ? known->second : resolver::addresses();
}

void hosts_file::refresh() {
  std::error_code missing;  // Such a file has a stamp of its own.
  const stamp now(last_write_time(path_, missing), file_size(path_, missing));
  if (now == read_at_) return;
  table_.clear();
  for_each_line(path_, [this](const std::string& host, std::span<const std::string> names) {
    const result<address> parsed = address::parse_ip(host);
    if (!parsed) return;
    for (const std::string& name : names) table_[table_key(name)].push_back(*parsed);
  });
  read_at_ = now;
}

std::vector<std::string> search_list(const std::string& name, const dns_options& options) {
  if (name.ends_with('.')) return {name};
  const search_rules rules = read_search_rules(options.config_file);
  std::vector<std::string> list;
  for (const std::string& domain : options.search_domains.value_or(rules.domains)) {
    const std::string suffix = table_key(domain);
    if (suffix.empty() || name.size() + 1 + suffix.size() > longest_host_name) continue;
    list.push_back(std::string(name).append(".").append(suffix).append("."));
  }
  list.insert(std::ranges::count(name, '.') >= rules.enough_dots ? list.begin() : list.end(), name + ".");
  return list;
}

}  // namespace sluice::detail
