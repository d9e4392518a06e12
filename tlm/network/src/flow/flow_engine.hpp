#pragma once

#include "open_flows.hpp"

namespace weft {

/// What messages, operands and streams all go through at flow level.
struct FlowEngine {
  /// All three must outlive it.
  FlowEngine(const FabricPlan& its_plan, Scheduler& its_scheduler, NetworkObserver& its_observer)
      : plan(its_plan), scheduler(its_scheduler), observer(its_observer) {}

  const FabricPlan& plan;
  Scheduler& scheduler;
  NetworkObserver& observer;
  FairShares shares{};
  FabricResources resources{plan, shares};
  FlowPaths paths{plan, resources};
  std::map<TreeId, TreeLayout> trees{};
  LoadFinder loads{plan, resources, paths, trees, observer};
  Transfers transfers{plan, scheduler, observer, shares, resources, loads};
  OpenFlows flows{plan, scheduler, observer};
};

}  // namespace weft
