// Batches the hand-over: one task for each worker in a turn, and one task back.

#include <algorithm>
#include <list>
#include <vector>

#include <sluice/loop/loop_local.hpp>

#include "channel/offload/offload_link.hpp"

namespace sluice::detail {
namespace {

using namespace std::chrono_literals;
using link_pointer = std::shared_ptr<offload_link>;

class courier final : public resident {
 public:
  virtual ~courier() = default;

  void add(link_pointer link) {
    if (due_.empty()) loop_core::running()->defer(*this);
    due_.push_back(std::move(link));
  }

  void end_turn() override {
    const std::vector<link_pointer> due = std::exchange(due_, {});
    // In the order in which they came, and not by address, so that a simulation repeats itself.
    std::vector<std::shared_ptr<delivery>> loads;
    for (const link_pointer& link : due) {
      auto load = std::ranges::find(loads, &link->worker(), &delivery::worker);
      if (load == loads.end()) load = loads.insert(load, std::make_shared<delivery>(&link->worker()));
      (*load)->parcels.push_back({.link = link, .batch = link->take_outgoing()});
    }
    for (const auto& load : loads) dispatch(*load->worker, load);
    if (!away_.empty() && (!reminder_.is_pending() || interval_ != first_interval))
      remind_after(first_interval);
  }

  void drain() override {}
  void evict() override {}

 private:
  struct parcel {
    link_pointer link;
    message_batch batch;
  };
  struct delivery {
    loop_core* worker;
    std::vector<parcel> parcels = {};
  };

  static constexpr std::chrono::milliseconds first_interval = 1ms;

  void dispatch(loop_core& worker, const std::shared_ptr<delivery>& load) {
    const auto place = away_.insert(away_.end(), load);
    const auto deliver = [this, place, load, home = counted(*loop_core::running())] {
      for (parcel& each : load->parcels) each.link->receive(each.batch);
      home->post([this, place, load] {
        away_.erase(place);
        for (const parcel& each : load->parcels) each.link->catch_up();
      });
    };
    if (worker.post(deliver)) return;
    away_.erase(place);
    for (const parcel& each : load->parcels) {
      each.link->core().abort_and_report(error(errc::stopped, "run a handler on " + worker.name()));
    }
  }

  /// A worker wakes the loop only when it has done all that it was given. If that takes long, the loop looks
  /// by itself, so that a write does not wait for slow work that follows it.
  void remind_after(std::chrono::milliseconds interval) {
    reminder_.cancel();
    if (!loop_core::running()->takes_work()) return;
    interval_ = interval;
    reminder_ = loop_core::running()->schedule(interval, [this] {
      for (const auto& load : away_) {
        for (const parcel& each : load->parcels) each.link->core().take_inbox(inbox_reach::all);
      }
      if (!away_.empty()) remind_after(std::min(2 * interval_, 16ms));
    });
  }

  std::vector<link_pointer> due_;
  std::list<std::shared_ptr<delivery>> away_;
  timer reminder_;
  std::chrono::milliseconds interval_ = first_interval;
};

}  // namespace

void hand_to_courier(link_pointer link) { loop_singleton<courier>().add(std::move(link)); }

}  // namespace sluice::detail
