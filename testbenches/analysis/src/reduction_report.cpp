#include <algorithm>

#include <weft/analysis/detail/reduction_report.hpp>

namespace weft {
namespace {

const Metric kTrees("reduction.trees", "Aggregation trees that were built.");
const Metric kOperations("reduction.operations",
                         "Low-latency operations, and chunks of streams, that a root finished.");
const Metric kBusy("reduction.alu_busy_ns", "How long the busiest ALU was making results.");
const Metric kPeak("reduction.peak_bytes",
                   "The most of `switch.reduction.memory` that a host had claimed at once. With "
                   "less, it would have waited.");
const Metric kOperandPeak("reduction.operand_peak_bytes",
                          "The most operands of one tree that waited in a switch for their last.");
const Metric kSkew("reduction.skew_ns",
                   "The longest that an operand waited in a switch for a late child's.");
const Metric kMemoryStall("reduction.memory_stall_ns",
                          "The longest that one adapter was idle, in all, because its tree's "
                          "accumulators were full.");
const Metric kOperationStall("reduction.operation_stall_ns",
                             "The same, because it had all its operations outstanding.");
const Metric kNvlinkBytes("nvlink.bytes", "Bytes copied between the GPUs of a server.");

}  // namespace

void report_reduction(const Fabric& fabric, Picoseconds now, Metrics& metrics) {
  ReductionCounters most;
  Picoseconds busy_ps = 0;
  for (const auto& device : fabric.switches()) {
    if (device->engine() == nullptr) continue;
    const ReductionCounters& counters = device->engine()->counters();
    most.peak_operand_bytes = std::max(most.peak_operand_bytes, counters.peak_operand_bytes);
    most.longest_skew_ps = std::max(most.longest_skew_ps, counters.longest_skew_ps);
    busy_ps = std::max(busy_ps, device->engine()->alu().busy_ps());
  }
  Picoseconds stalled_ps = 0;
  std::int64_t accumulators = 0;
  for (const auto& host : fabric.hosts()) {
    stalled_ps = std::max(stalled_ps, host->counters().awaiting_results.elapsed(now));
    accumulators = std::max(accumulators, host->counters().most_operands_ahead);
  }

  metrics.set(kTrees, fabric.aggregator().trees_built());
  metrics.set(kOperations, sum_over_engines(fabric, &ReductionCounters::operations));
  metrics.set(kBusy, in_ns(busy_ps));
  metrics.set(kPeak, accumulators * fabric.plan().link.framing.mtu_bytes);
  metrics.set(kOperandPeak, most.peak_operand_bytes);
  metrics.set(kSkew, in_ns(most.longest_skew_ps));
  metrics.set(kMemoryStall, in_ns(stalled_ps));
  metrics.set(kOperationStall, in_ns(fabric.aggregator().longest_at_limit().second));
  metrics.set(kNvlinkBytes, fabric.nvlink().bytes_carried());
}

std::int64_t sum_over_engines(const Fabric& fabric, std::int64_t ReductionCounters::*count) {
  std::int64_t sum = 0;
  for (const auto& device : fabric.switches())
    sum += device->engine() == nullptr ? 0 : device->engine()->counters().*count;
  return sum;
}

}  // namespace weft
