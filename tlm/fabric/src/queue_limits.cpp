#include <weft/fabric/detail/queue_limits.hpp>

namespace weft {

QueueLimits queue_limits_at(const FabricPlan& plan, PortRef end) {
  QueueLimits limits;
  if (end.port >= plan.topology.port_count(end.node)) return limits;
  const SwitchConfig& config = plan.switch_config(end.node);
  const BitsPerSecond rate = plan.topology.link(end).cable.rate;
  const Bytes cell_bytes = config.buffer.cell_bytes;
  if (config.ecn && config.ecn->has_curve) {
    const RedCurve curve = EcnConfig::curve_at(config.ecn->curve(), rate, plan.link, cell_bytes);
    limits = {curve.kmin_bytes, curve.kmax_bytes};
  }
  if (config.trim && !plan.link.is_lossless(plan.link.default_priority)) {
    const Bytes bytes =
        bytes_in(config.trim->limits_at(rate, plan.link, cell_bytes).data, cell_bytes);
    if (bytes < config.buffer.size_bytes) limits.threshold_bytes = bytes;
  }
  return limits;
}

}  // namespace weft
