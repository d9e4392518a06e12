#pragma once

#include "open_flows.hpp"

namespace weft {

/// The parts of the flow level that messages, tree operands and streams all use.
struct FlowEngine {
  /// The plan, the scheduler and the observer must outlive the engine.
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
