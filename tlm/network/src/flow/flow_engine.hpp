#pragma once

#include "open_flows.hpp"

namespace weft {

/// What messages, operands and streams all go through at flow level.
struct FlowEngine {
  /// The context must outlive it.
  explicit FlowEngine(const NetworkContext& its_context) : context(its_context) {}

  const NetworkContext& context;
  const FabricPlan& plan = context.plan;
  NetworkObserver& observer = *context.observers.front();
  FairShares shares{};
  FabricResources resources{plan, shares};
  FlowPaths paths{plan, resources};
  std::map<TreeId, TreeLayout> trees{};
  LoadFinder loads{plan, resources, paths, trees, observer};
  Transfers transfers{context, shares, resources, loads};
  OpenFlows flows{context};
};

}  // namespace weft
