#pragma once

#include <sluice/testing/simulation.hpp>

#include "../../examples/broker/connection.hpp"
#include "mqtt/recorder.hpp"
#include "mqtt/samples.hpp"

namespace sluice::test {

/// The example's broker in a simulation.
class simulated_broker {
 public:
  class client {
   public:
    /// What has come once all is quiet.
    packets got() const {
      sim_->sleep_for(50ms);
      return std::exchange(*inbox_, {});
    }

    packets answer_to(const packets& all) const {
      for (const packet& each : all) write_packet(link, each);
      return got();
    }

    const client& subscribed(const std::vector<mqtt::subscription>& filters) const {
      EXPECT_EQ(answer_to({mqtt::subscribe{1, filters}}).size(), 1U);
      return *this;
    }

    channel link;
    mqtt::connack welcome;

   private:
    friend class simulated_broker;

    testing::simulation* sim_ = nullptr;
    std::shared_ptr<packets> inbox_ = std::make_shared<packets>();
  };

  simulated_broker(testing::simulation& sim, const broker::limits& limits, std::size_t loops)
      : sim_(&sim), loops_(loops) {
    server_bootstrap(loops_).pipeline(broker::serve(loops_, limits)).bind("10.0.0.1:1883").get();
  }

  client connect(const mqtt::connect& request = {}) {
    client made;
    made.sim_ = sim_;
    made.link = client_bootstrap(clients_)
                    .pipeline([inbox = made.inbox_](pipeline& p) {
                      p.add(mqtt::client_codec());
                      p.add(packet_recorder(
                          [inbox](context& /*ctx*/, packet any) { inbox->push_back(std::move(any)); }));
                    })
                    .connect("10.0.0.1:1883")
                    .get();
    *made.inbox_ = made.answer_to({request});
    made.welcome = std::get<mqtt::connack>(made.inbox_->at(0));
    made.inbox_->erase(made.inbox_->begin());
    return made;
  }

  void wait(duration length) { sim_->sleep_for(length); }
  void shut_down() { loops_.shutdown().get(); }

 private:
  testing::simulation* sim_;
  loop_group loops_;
  loop_group clients_{1};
};

inline void with_broker(const broker::limits& limits, std::size_t loops,
                        const std::function<void(simulated_broker&)>& test) {
  testing::simulate({.seeds = 2, .faults = testing::faults::none()}, [&](testing::simulation& sim) {
    simulated_broker running(sim, limits, loops);
    test(running);
  });
}

inline void with_broker(const broker::limits& limits, const std::function<void(simulated_broker&)>& test) {
  with_broker(limits, 3, test);
}

}  // namespace sluice::test
