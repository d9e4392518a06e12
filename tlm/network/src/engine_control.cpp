#include <weft/network/engine_control.hpp>
#include <weft/switch/switch.hpp>

namespace weft {

EngineControl::EngineControl(const NetworkContext& context,
                             const std::vector<std::unique_ptr<NodeModule>>& devices,
                             OnFailure on_failure)
    : partitions_(context.partitions),
      partition_map_(context.partition_map),
      devices_(devices),
      orders_(partitions_, EventPhase::kControl,
              [this](PartitionId partition, EngineOrder& order) { obey(partition, order); }),
      on_failure_(std::move(on_failure)) {}

void EngineControl::send(EngineOrder order) {
  const PartitionId to = partition_map_.of(order.node);
  const Picoseconds due_ps = partitions_.scheduler(0).now() + partition_map_.control_latency_ps();
  orders_.send(0, to, due_ps, /*rank=*/0, std::move(order));
}

/// The casts cannot fail, because the plan gives trees only to Weft's own switch with a reduction
/// engine.
void EngineControl::obey(PartitionId partition, EngineOrder& order) {
  partitions_.scheduler(partition).catch_up();
  auto& engine =
      dynamic_cast<ReductionEngine&>(dynamic_cast<Switch&>(*devices_[order.node]).agent());
  if (!order.opens) return engine.close(order.part.tree);
  order.part.on_out_of_retries = [this, node = order.node, tree = order.part.tree](PortId port) {
    on_failure_({node, port}, tree);
  };
  engine.open(order.part);
}

}  // namespace weft
