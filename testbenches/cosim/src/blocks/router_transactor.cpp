#include <algorithm>

#include <fmt/format.h>

#include <weft/switch/router.hpp>
#include <weft/switch/switch.hpp>

#include "transactor.hpp"

namespace weft {
namespace {

const RoutingConfig& adaptive_routing_of(const Placement& placement) {
  struct NoLoads : PortLoads {
    std::int64_t level(PortId /*port*/) const override { return 0; }
  };
  const RoutingConfig& config = placement.switch_config().routing;
  const RouteTable table;
  const NoLoads loads;
  if (Router({table, config, loads, 0}).policy().selector() != nullptr) return config;
  throw ValueError(fmt::format("{} routes by {}, which has no route selector",
                               placement.device_name(), config.policy),
                   "set switch.routing.policy to adaptive, flowlet or ugal");
}

// Runs RTL as the part of adaptive routing that picks the least loaded port.
class RouterTransactor final : public Transactor {
 public:
  explicit RouterTransactor(const Placement& placement) : rtl_(placement.rtl) {
    const std::int64_t top_level = adaptive_routing_of(placement).levels - 1;
    const int ports = rtl_.capacity("Ports", placement.port_count(), "the switch's ports");
    level_bits_ = rtl_.field_bits(levels_, ports, top_level, "the top of switch.routing.levels");
    rtl_.field_bits(candidates_, ports);
    rtl_.allow_refusal();
  }

  void attach(NodeModule& device) override {
    switch_ = &dynamic_cast<Switch&>(device);
    auto& comparator = switch_->router().policy().selector()->comparator();
    model_ = *comparator.shipped();
    rtl_.restart_with(seed_, model_.lfsr().state());
    comparator.replace(std::make_unique<Proxy>(*this));
  }

 private:
  struct Proxy final : LoadComparator {
    explicit Proxy(RouterTransactor& transactor) : owner(transactor) {}
    PortId least_loaded(const PortGroup& ports, const PortLoads& loads) override {
      return owner.least_loaded(ports, loads);
    }
    RouterTransactor& owner;
  };

  PortId least_loaded(const PortGroup& ports, const PortLoads& loads) {
    rtl_.catch_up();
    candidates_.set(0);
    for (const PortId port : ports) {
      candidates_.set_field(port, 1, 1);
      levels_.set_field(port, level_bits_, loads.level(port));
    }
    rtl_.request(request_);
    rtl_.expect_answer(valid_);
    if (rtl_.taken_ps() > rtl_.now()) stall_pipelines();
    const PortId expected = model_.least_loaded(ports, loads);
    const std::uint64_t chosen = rtl_.decide(port_, expected);
    if (std::count(ports.begin(), ports.end(), chosen) != 0) return static_cast<PortId>(chosen);
    rtl_.fail(fmt::format("{} is {}, which is not a candidate", port_.name(), chosen));
    return expected;
  }

  /// Stalls every ingress pipeline, because they all share the one route selector.
  void stall_pipelines() {
    for (std::size_t pipeline = 0; pipeline < switch_->pipeline().count(); ++pipeline)
      switch_->stall_ingress(static_cast<PipelineId>(pipeline), rtl_.taken_ps());
  }

  RtlHarness& rtl_;
  Switch* switch_ = nullptr;
  RandomTieComparator model_{0};
  int level_bits_ = 0;
  Pin seed_ = rtl_.input("seed_i", UINT32_MAX, "a seed");
  Pin request_ = rtl_.input("request_i");
  Pin candidates_ = rtl_.input("candidates_i");
  Pin levels_ = rtl_.input("levels_i");
  Pin valid_ = rtl_.output("valid_o");
  Pin port_ = rtl_.output("port_o");
};

void slow_router(SwitchConfig& config, Cycles cycles) { config.pipeline.route_cycles += cycles; }

const Transactors::Shipped kRouterTransactor("router", make_transactor<RouterTransactor>,
                                             {/*shipped_cycles=*/1, /*is_of_port=*/false,
                                              slow_router});

}  // namespace
}  // namespace weft
