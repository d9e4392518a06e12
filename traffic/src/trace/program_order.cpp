#include "program_order.hpp"

#include <algorithm>
#include <queue>

namespace weft {
namespace {

/// Finds a node on a cycle, and names it in an error. Each node that still waits does so for
/// another waiting node, so following the waits leads into a cycle.
InputError cycle_error(const TraceGraph& graph, const std::vector<TraceNode::Index>& waits,
                       const ExecutionTrace& trace) {
  std::vector<TraceNode::Index> awaited(waits.size());
  TraceNode::Index node = 0;
  for (TraceNode::Index earlier = 0; earlier < waits.size(); ++earlier) {
    if (waits[earlier] == 0) continue;
    node = earlier;
    for (const TraceNode::Index later : graph.nodes[earlier].dependents) awaited[later] = earlier;
  }
  for (std::vector<bool> is_seen(waits.size()); !is_seen[node]; node = awaited[node])
    is_seen[node] = true;
  return trace.error(
      graph, node,
      {awaited[node] == node ? "it waits for itself"
                             : "it waits for " + trace.label_of(graph.nodes[awaited[node]]) +
                                   ", which through a cycle of dependencies waits for it",
       "remove a dependency from the cycle"});
}

void chain_communicating_streams(TraceGraph& graph) {
  std::vector<bool> communicates(graph.streams);
  for (const TraceNode& node : graph.nodes) {
    if (!node.computes() && node.stream != TraceNode::kNoStream) communicates[node.stream] = true;
  }
  std::vector<std::optional<TraceNode::Index>> last(graph.streams);
  for (TraceNode::Index index = 0; index < graph.nodes.size(); ++index) {
    const TraceNode::Index stream = graph.nodes[index].stream;
    if (stream == TraceNode::kNoStream || !communicates[stream]) continue;
    if (const auto earlier = std::exchange(last[stream], index))
      graph.add_dependency(*earlier, index);
  }
}

}  // namespace

void put_in_program_order(TraceGraph& graph, const ExecutionTrace& trace) {
  using Index = TraceNode::Index;
  std::vector<Index> waits;
  std::priority_queue<Index, std::vector<Index>, std::greater<>> ready;
  for (const TraceNode& node : graph.nodes) {
    if (node.prerequisites == 0) ready.push(static_cast<Index>(waits.size()));
    waits.push_back(node.prerequisites);
  }
  std::vector<Index> new_places(waits.size());
  Index placed = 0;
  while (!ready.empty()) {
    const Index node = ready.top();
    ready.pop();
    new_places[node] = placed++;
    for (const Index later : graph.nodes[node].dependents) {
      if (--waits[later] == 0) ready.push(later);
    }
  }
  if (placed < waits.size()) throw cycle_error(graph, waits, trace);

  std::vector<TraceNode> ordered(placed);
  for (Index node = 0; node < placed; ++node) {
    for (Index& later : graph.nodes[node].dependents) later = new_places[later];
    ordered[new_places[node]] = std::move(graph.nodes[node]);
  }
  graph.nodes = std::move(ordered);
  chain_communicating_streams(graph);
}

}  // namespace weft
