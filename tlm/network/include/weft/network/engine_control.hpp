#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <weft/link/node_module.hpp>
#include <weft/network/network.hpp>
#include <weft/sim/channel.hpp>
#include <weft/switch/reduction_engine.hpp>

namespace weft {

/// An order from the aggregation manager to a switch: to open the switch's part of a tree, or to
/// close that tree.
struct EngineOrder {
  NodeId node = 0;
  bool opens = false;
  TreeNode part{};
};

/// Carries the aggregation manager's orders to the reduction engines. Each order takes the control
/// latency.
class EngineControl {
 public:
  /// Called in an engine's partition, when a link of one of the engine's trees has run out of
  /// retries.
  using OnFailure = std::function<void(PortRef end, TreeId tree)>;

  /// The devices must outlive this object.
  EngineControl(const NetworkContext& context,
                const std::vector<std::unique_ptr<NodeModule>>& devices, OnFailure on_failure);

  void open(NodeId node, TreeNode part) { send({node, true, std::move(part)}); }
  void close(NodeId node, TreeId tree) { send({node, false, {tree}}); }

 private:
  void send(EngineOrder order);
  void obey(PartitionId partition, EngineOrder& order);

  Partitions& partitions_;
  const PartitionMap& partition_map_;
  const std::vector<std::unique_ptr<NodeModule>>& devices_;
  Channel<EngineOrder> orders_;
  OnFailure on_failure_;
};

/// `on_out_of_retries` is not sent, because the switch's own partition sets it.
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
