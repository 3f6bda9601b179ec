#include "transport/names/dns_lookup.hpp"

#include <algorithm>

#include "transport/names/name_files.hpp"

namespace sluice::detail {
namespace {

class dns_lookup final : public resident {
 public:
  dns_lookup(loop_core& loop, std::shared_ptr<const dns_options> options, std::string name,
             lookup_listener listener)
      : loop_(loop), options_(std::move(options)), name_(std::move(name)), listener_(std::move(listener)) {}
  virtual ~dns_lookup() = default;

  static void start(const std::shared_ptr<dns_lookup>& self) {
    self->self_ = self;
    self->loop_.residents().add(*self, shutdown_stage::draining_clients);
    try {
      self->begin();
    } catch (...) {
      self->fail(error::from_current_exception(self->doing()));
    }
  }

  void drain() override { fail(error(errc::stopped, doing())); }
  void evict() override {}

 private:
  struct question {
    subscription waits;
    std::optional<result<dns_answer>> outcome;
    bool is_reported = false;

    bool has_addresses() const { return outcome && *outcome && !(*outcome)->found.empty(); }
    bool has_none() const { return outcome && *outcome && (*outcome)->found.empty(); }
  };

  std::string doing() const { return "look up " + name_; }

  void begin() {
    timeout_ = loop_.schedule(options_->timeout, [this] {
      fail(error(std::errc::timed_out, doing(), "no name server has answered"));
    });
    full_names_ = search_list(name_, *options_);
    session_.emplace(loop_, *options_, doing());
    ask_about_next_name();
  }

  void ask_about_next_name() {
    const std::string& full_name = full_names_[names_tried_++];
    for (std::size_t family = 0; family < both_families.size(); ++family) {
      questions_[family].outcome.reset();
      questions_[family].waits = session_->ask(full_name, both_families[family])
                                     .subscribe([this, family](const result<dns_answer>& outcome) {
                                       questions_[family].outcome = outcome;
                                       advance();
                                     });
    }
  }

  /// That one family has no address is held back while the search may still move on.
  void advance() {
    const auto& [ipv6, ipv4] = questions_;
    if (ipv6.has_addresses() || ipv4.has_addresses()) return report();
    // Some servers never answer about IPv6, so the search takes their word on IPv4 that a name is unknown.
    const bool is_dead_end = ipv4.has_none() && (ipv6.has_none() || !(*ipv4.outcome)->name_exists);
    if (is_dead_end && names_tried_ < full_names_.size()) return ask_about_next_name();
    if (ipv6.outcome && ipv4.outcome) report();
  }

  void fail(const error& cause) {
    for (question& each : questions_) {
      if (!each.outcome) each.outcome = std::unexpected(cause);
    }
    report();
  }

  void report() {
    for (std::size_t family = 0; family < both_families.size(); ++family) {
      question& each = questions_[family];
      if (each.outcome && !std::exchange(each.is_reported, true)) listener_(family, *each.outcome);
    }
    if (!std::ranges::all_of(questions_, &question::is_reported)) return;
    timeout_.cancel();
    const auto last = std::move(self_);
  }

  loop_core& loop_;
  const std::shared_ptr<const dns_options> options_;
  const std::string name_;
  const lookup_listener listener_;
  std::shared_ptr<dns_lookup> self_;
  std::vector<std::string> full_names_;
  std::size_t names_tried_ = 0;
  timer timeout_;
  std::optional<ares_session> session_;
  std::array<question, both_families.size()> questions_;
};

}  // namespace

void start_lookup(loop_core& loop, std::shared_ptr<const dns_options> options, std::string name,
                  lookup_listener listener) {
  dns_lookup::start(
      std::make_shared<dns_lookup>(loop, std::move(options), std::move(name), std::move(listener)));
}

}  // namespace sluice::detail
