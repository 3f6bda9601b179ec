// Loops' metrics in Prometheus's text format, version 0.0.4.

#include <algorithm>
#include <array>
#include <charconv>

#include <sluice/loop/metrics.hpp>

namespace sluice {
namespace {

struct metric_family {
  std::string_view name;
  std::string_view type;
  std::string_view help;
  std::uint64_t loop_metrics::* count = nullptr;
};

constexpr auto counted_families = std::to_array<metric_family>({
    {"connections_accepted_total", "counter", "Connections that servers have accepted.",
     &loop_metrics::accepted_connections},
    {"client_connections_total", "counter", "Connections that clients have made.",
     &loop_metrics::client_connections},
    {"connections_failed_total", "counter", "Connections that have ended with an error or a reset.",
     &loop_metrics::failed_connections},
    {"connections_open", "gauge", "Connections that have not closed.", &loop_metrics::open_connections},
    {"received_bytes_total", "counter", "Bytes that channels have received.", &loop_metrics::received_bytes},
    {"sent_bytes_total", "counter", "Bytes that channels have sent.", &loop_metrics::sent_bytes},
    {"queued_bytes", "gauge", "Output that waits to be sent.", &loop_metrics::queued_bytes},
    {"tasks_total", "counter", "Tasks that have been run.", &loop_metrics::tasks},
    {"queued_tasks", "gauge", "Tasks that wait to be run.", &loop_metrics::queued_tasks},
    {"pooled_bytes", "gauge", "Memory in the buffer pool, in use or not.", &loop_metrics::pooled_bytes},
    {"errors_total", "counter", "Errors that no handler took, and tasks that threw.", &loop_metrics::errors},
});
constexpr metric_family delay_family{"loop_delay_seconds", "gauge", "How long the current turn has lasted."};
constexpr metric_family turn_family{"turn_duration_seconds", "histogram", "How long turns have taken."};

std::string in_seconds(std::chrono::duration<double> length) {
  std::array<char, 32> digits{};
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), length.count(), std::chars_format::fixed).ptr};
}

std::string label_for(const loop_metrics& loop) {
  std::string label = "loop=\"";
  for (const char each : loop.loop) {
    if (each == '\\' || each == '"' || each == '\n') label += '\\';
    label += each == '\n' ? 'n' : each;
  }
  return label + '"';
}

class exposition {
 public:
  void begin(const metric_family& family) {
    name_ = "sluice_" + std::string(family.name);
    text_.append("# HELP ").append(name_).append(" ").append(family.help).append("\n");
    text_.append("# TYPE ").append(name_).append(" ").append(family.type).append("\n");
  }

  void add(std::string_view labels, std::string_view value, std::string_view suffix = {}) {
    text_.append(name_).append(suffix).append("{").append(labels).append("} ").append(value).append("\n");
  }

  void add(const std::string& labels, const turn_histogram& turns) {
    std::uint64_t so_far = 0;
    for (std::size_t index = 0; index < turns.counts.size(); ++index) {
      const bool has_bound = index < turn_histogram::bounds.size();
      so_far += turns.counts[index];
      add(labels + ",le=\"" + (has_bound ? in_seconds(turn_histogram::bounds[index]) : "+Inf") + '"',
          std::to_string(so_far), "_bucket");
    }
    add(labels, in_seconds(turns.total), "_sum");
    add(labels, std::to_string(so_far), "_count");
  }

  std::string finish() && { return std::move(text_); }

 private:
  std::string name_;
  std::string text_;
};

/// Prometheus would keep one of two such series, and drop the other.
void refuse_namesakes(std::span<const loop_metrics> loops) {
  std::vector<std::string_view> names;
  for (const loop_metrics& each : loops) names.push_back(each.loop);
  std::ranges::sort(names);
  if (const auto twin = std::ranges::adjacent_find(names); twin != names.end()) {
    throw error(std::errc::invalid_argument, "write metrics",
                "two loops are named " + std::string(*twin) + "; give each group a short name of its own");
  }
}

}  // namespace

std::string to_prometheus(std::span<const loop_metrics> loops) {
  refuse_namesakes(loops);
  exposition text;
  for (const metric_family& family : counted_families) {
    text.begin(family);
    for (const loop_metrics& each : loops) text.add(label_for(each), std::to_string(each.*family.count));
  }
  text.begin(delay_family);
  for (const loop_metrics& each : loops) text.add(label_for(each), in_seconds(each.delay));
  text.begin(turn_family);
  for (const loop_metrics& each : loops) text.add(label_for(each), each.turns);
  return std::move(text).finish();
}

}  // namespace sluice
