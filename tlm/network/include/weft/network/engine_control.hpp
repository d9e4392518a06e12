#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <weft/link/node_module.hpp>
#include <weft/network/network.hpp>
#include <weft/sim/channel.hpp>
#include <weft/switch/reduction_engine.hpp>

namespace weft {

/// From the aggregation manager to a switch: open this part of a tree, or close that tree.
struct EngineOrder {
  NodeId node = 0;
  bool opens = false;
  TreeNode part{};
};

/// From a switch to the manager: a link of a tree has run out of retries.
struct EngineFailure {
  PortRef end{};
  TreeId tree = kNoTree;
};

/// The messages between the aggregation manager, which is in partition 0, and the reduction
/// engines. Each takes the control latency.
class EngineControl {
 public:
  /// The devices must outlive it.
  EngineControl(const NetworkContext& context,
                const std::vector<std::unique_ptr<NodeModule>>& devices,
                const std::function<void(const EngineFailure&)>& on_failure);

  void open(NodeId node, TreeNode part) { send({node, true, std::move(part)}); }
  void close(NodeId node, TreeId tree) { send({node, false, {tree}}); }

 private:
  void send(EngineOrder order);
  void obey(PartitionId partition, EngineOrder& order);
  Picoseconds due_from(PartitionId partition) const;

  Partitions& partitions_;
  const PartitionMap& partition_map_;
  const std::vector<std::unique_ptr<NodeModule>>& devices_;
  Channel<EngineOrder> orders_;
  Channel<EngineFailure> failures_;
};

/// The switch's own partition adds `on_out_of_retries`.
template <>
struct Members<EngineOrder> {
  template <class Value>
  static auto of(Value& order) {
    auto& [node, opens, part] = order;
    auto& [tree, reduction, priority, reliability, children, parent, on_out_of_retries] = part;
    return std::tie(node, opens, tree, reduction, priority, reliability, children, parent);
  }
};

}  // namespace weft
